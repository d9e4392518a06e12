#include <algorithm>
#include <utility>

#include <weft/link/link_config.hpp>
#include <weft/link/weighted_scheduler.hpp>

namespace weft {
namespace {

constexpr Bytes kWeightBlockBytes = 64;
constexpr Bytes kHighLimitUnitBytes = 4096;
constexpr int kUnlimitedHigh = 255;

/// One InfiniBand arbitration table. An entry keeps its turn while it has weight left and its lane
/// is ready. A packet may exceed the remaining weight, and the excess is not carried over.
class WeightedTable {
 public:
  explicit WeightedTable(std::vector<LaneWeight> entries)
      : entries_(std::move(entries)), lanes_(lanes_in(entries_)), turn_(entries_.size() - 1) {}

  bool serves(LaneMask ready) const { return (ready & lanes_) != 0; }

  Lane pick(LaneMask ready) {
    while (blocks_left_ <= 0 || !has_lane(ready, entries_[turn_].lane)) {
      turn_ = (turn_ + 1) % entries_.size();
      blocks_left_ = entries_[turn_].blocks;
    }
    return entries_[turn_].lane;
  }

  void charge(Bytes frame_bytes) { blocks_left_ -= divide_up(frame_bytes, kWeightBlockBytes); }

 private:
  std::vector<LaneWeight> entries_;
  LaneMask lanes_;
  std::size_t turn_;
  std::int64_t blocks_left_ = 0;
};

class VirtualLaneArbiter final : public WeightedScheduler {
 public:
  explicit VirtualLaneArbiter(const QosConfig& config)
      : high_(config.high_table), low_(config.low_table), high_limit_(config.high_limit) {}

  Lane pick_lane(LaneMask ready) override {
    const bool high_is_spent = high_limit_ != kUnlimitedHigh && high_bytes_ > 0 &&
                               high_bytes_ >= high_limit_ * kHighLimitUnitBytes;
    picked_high_ = high_.serves(ready) && !(high_is_spent && low_.serves(ready));
    if (picked_high_) return high_.pick(ready);
    return low_.serves(ready) ? low_.pick(ready) : kNoLane;
  }

  void charge(Bytes frame_bytes) override {
    (picked_high_ ? high_ : low_).charge(frame_bytes);
    high_bytes_ = picked_high_ ? high_bytes_ + frame_bytes : 0;
  }

 private:
  WeightedTable high_;
  WeightedTable low_;
  int high_limit_;
  Bytes high_bytes_ = 0;  ///< since the low table last sent
  bool picked_high_ = false;
};

/// Strict priority between levels, and deficit round robin within each level. A lane sends while
/// its balance is positive, and carries any deficit into its next turn. The scheduler therefore
/// need not know a packet's size in advance.
class EthernetScheduler final : public WeightedScheduler {
 public:
  explicit EthernetScheduler(const QosConfig& config) : quantum_bytes_(config.quantum_bytes) {
    for (Lane lane = 0; lane < kEthernetPriorities; ++lane) {
      std::size_t lanes_above = 0;
      for (Lane other = 0; other < kEthernetPriorities; ++other)
        lanes_above += config.level(other) > config.level(lane) ? 1 : 0;
      levels_[lanes_above].lanes |= lane_bit(lane);
    }
  }

  Lane pick_lane(LaneMask ready) override {
    Level* level = levels_.data();
    while ((level->lanes & ready) == 0) ++level;
    charged_ = kNoLane;
    if (without_lowest(level->lanes) == 0) return lowest_lane(level->lanes);
    ready &= level->lanes;
    Lane& turn = level->turn;
    while (!has_lane(ready, turn) || balance_bytes_[turn] <= 0) {
      // An idle lane does not accumulate a balance.
      if (has_lane(level->lanes, turn))
        balance_bytes_[turn] = std::min<Bytes>(balance_bytes_[turn], 0);
      turn = static_cast<Lane>((turn + 1) % kEthernetPriorities);
      if (has_lane(ready, turn)) balance_bytes_[turn] += quantum_bytes_[turn];
    }
    return charged_ = turn;
  }

  void charge(Bytes frame_bytes) override {
    if (charged_ != kNoLane) balance_bytes_[charged_] -= frame_bytes;
  }

 private:
  struct Level {
    LaneMask lanes = 0;
    Lane turn = 0;
  };

  std::array<Level, kEthernetPriorities> levels_{};  ///< the highest first; some have no lanes
  std::array<Bytes, kEthernetPriorities> quantum_bytes_;
  std::array<Bytes, kEthernetPriorities> balance_bytes_{};
  Lane charged_ = kNoLane;
};

const TxSchedulers::Shipped kWeighted("weighted",
                                      [](const Settings&) {
                                        return TxSchedulerScheme{[](const PortContext& context) {
                                          return WeightedScheduler::make(context.qos);
                                        }};
                                      },
                                      {/*is_work_conserving=*/true});

}  // namespace

std::unique_ptr<WeightedScheduler> WeightedScheduler::make(const QosConfig& config) {
  if (config.protocol == Protocol::kRoce) return std::make_unique<EthernetScheduler>(config);
  return std::make_unique<VirtualLaneArbiter>(config);
}

}  // namespace weft
