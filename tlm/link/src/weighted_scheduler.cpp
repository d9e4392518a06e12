#include <algorithm>
#include <utility>

#include <weft/link/link_config.hpp>
#include <weft/link/weighted_scheduler.hpp>

namespace weft {
namespace {

constexpr Bytes kWeightBlockBytes = 64;
constexpr Bytes kHighLimitUnitBytes = 4096;
constexpr int kUnlimitedHigh = 255;

/// One InfiniBand table. An entry keeps its turn while it has weight left and its lane is ready;
/// a packet may overdraw the weight, and the debt is forgotten.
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

/// Strict priorities above deficit round robin. A lane sends while its balance is positive and
/// carries any overdraft into its next turn, so it need not know a packet's size in advance.
class EthernetScheduler final : public WeightedScheduler {
 public:
  explicit EthernetScheduler(const QosConfig& config)
      : strict_(config.strict), quantum_bytes_(config.quantum_bytes) {}

  Lane pick_lane(LaneMask ready) override {
    picked_strict_ = (ready & strict_) != 0;
    if (picked_strict_) {
      Lane highest = kEthernetPriorities - 1;
      while (!has_lane(ready & strict_, highest)) --highest;
      return highest;
    }
    while (!has_lane(ready, turn_) || balance_bytes_[turn_] <= 0) {
      // An idle lane saves nothing up.
      balance_bytes_[turn_] = std::min<Bytes>(balance_bytes_[turn_], 0);
      turn_ = static_cast<Lane>((turn_ + 1) % kEthernetPriorities);
      if (has_lane(ready, turn_)) balance_bytes_[turn_] += quantum_bytes_[turn_];
    }
    return turn_;
  }

  void charge(Bytes frame_bytes) override {
    if (!picked_strict_) balance_bytes_[turn_] -= frame_bytes;
  }

 private:
  LaneMask strict_;
  std::array<Bytes, kEthernetPriorities> quantum_bytes_;
  std::array<Bytes, kEthernetPriorities> balance_bytes_{};
  Lane turn_ = 0;
  bool picked_strict_ = false;
};

const TxSchedulers::Shipped kWeighted("weighted",
                                      [](const Settings&) {
                                        return TxSchedulerScheme{[](const PortContext& context) {
                                          return WeightedScheduler::make(context.link.qos);
                                        }};
                                      },
                                      {/*is_work_conserving=*/true});

}  // namespace

std::unique_ptr<WeightedScheduler> WeightedScheduler::make(const QosConfig& config) {
  if (config.protocol == Protocol::kRoce) return std::make_unique<EthernetScheduler>(config);
  return std::make_unique<VirtualLaneArbiter>(config);
}

}  // namespace weft
