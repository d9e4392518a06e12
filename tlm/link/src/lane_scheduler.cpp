#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>
#include <weft/link/lane_scheduler.hpp>

namespace weft {
namespace {

const IntegerParameter kLanes = declare("link.qos.lanes", "8", "Virtual lanes that carry data.")
                                    .between("1", "15")
                                    .when("fabric.protocol", {"infiniband"});

const IntegerListParameter kSlToVl =
    declare("link.qos.sl_to_vl", "auto",
            "The lane of each service level, from level 0; 15, or no entry, makes a level "
            "unusable. `auto` maps level n to lane n modulo the number of lanes.")
        .between("0", "15")
        .or_word("auto")
        .when("fabric.protocol", {"infiniband"});

const TextParameter kHighTable =
    declare("link.qos.high", "0:4",
            "The high-priority arbitration table, as in OpenSM: up to 64 entries of lane:weight, "
            "separated by commas. A weight is 0 to 255 blocks of 64 B.")
        .when("fabric.protocol", {"infiniband"});

const TextParameter kLowTable =
    declare("link.qos.low", "auto",
            "The low-priority arbitration table. `auto` gives weight 4 to each lane that has none "
            "in the high table.")
        .or_word("auto")
        .when("fabric.protocol", {"infiniband"});

const IntegerParameter kHighLimit =
    declare("link.qos.high_limit", "0",
            "How much the high table may send, in units of 4 KiB, before the low table sends a "
            "packet. 0 allows one packet; 255 is unlimited.")
        .between("0", "255")
        .when("fabric.protocol", {"infiniband"});

const IntegerListParameter kStrict =
    declare("link.qos.strict", "[6, 7]",
            "Priorities that go before all others, the highest first. The rest share the link by "
            "deficit round robin.")
        .between("0", "7")
        .when("fabric.protocol", {"roce"});

const IntegerListParameter kWeights =
    declare("link.qos.weights", "[1, 1, 1, 1, 1, 1, 1, 1]",
            "The deficit round-robin weight of each of the 8 priorities, in quanta of 1 KiB.")
        .between("1", "1000")
        .when("fabric.protocol", {"roce"});

constexpr Bytes kWeightBlockBytes = 64;
constexpr Bytes kHighLimitUnitBytes = 4096;
constexpr int kUnlimitedHigh = 255;
constexpr int kDefaultWeightBlocks = 4;
constexpr std::size_t kMaxTableEntries = 64;
constexpr Bytes kQuantumBytes = 1024;

LaneMask lanes_in(const std::vector<LaneWeight>& table) {
  LaneMask lanes = 0;
  for (const LaneWeight& entry : table) {
    if (entry.blocks > 0) lanes |= lane_bit(entry.lane);
  }
  return lanes;
}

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

class VirtualLaneArbiter final : public LaneScheduler {
 public:
  explicit VirtualLaneArbiter(const QosConfig& config)
      : high_(config.high_table), low_(config.low_table), high_limit_(config.high_limit) {}

  Lane pick(LaneMask ready) override {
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
class EthernetScheduler final : public LaneScheduler {
 public:
  explicit EthernetScheduler(const QosConfig& config)
      : strict_(config.strict), quantum_bytes_(config.quantum_bytes) {}

  Lane pick(LaneMask ready) override {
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

std::vector<LaneWeight> parse_table(const std::string& text) {
  std::vector<LaneWeight> table;
  if (text.empty()) return table;
  for (const std::string& entry : split(text, ',')) {
    const std::vector<std::string> parts = split(entry, ':');
    const std::string remedy = R"(write lanes 0 to 14 and weights 0 to 255, as in "0:64,1:128")";
    if (parts.size() != 2) throw ValueError(excerpt(entry) + " is not lane:weight", remedy);
    const std::int64_t lane = parse_integer(trim(parts[0]));
    const std::int64_t blocks = parse_integer(trim(parts[1]));
    if (lane < 0 || lane >= kNoLane || blocks < 0 || blocks > 255) {
      throw ValueError(excerpt(entry) + " is out of range", remedy);
    }
    table.push_back({static_cast<Lane>(lane), static_cast<int>(blocks)});
  }
  if (table.size() > kMaxTableEntries) throw ValueError("the table is too long", "use 64 entries");
  return table;
}

std::vector<LaneWeight> read_table(const Settings& settings, const TextParameter& parameter) {
  try {
    return parse_table(settings.get(parameter));
  } catch (const ValueError& fault) {
    throw settings.error(parameter, fault);
  }
}

void read_lane_map(const Settings& settings, QosConfig& config) {
  const auto map = settings.find(kSlToVl);
  if (map && map->size() > kServiceLevels) {
    throw settings.error(kSlToVl, {"the list is too long", "give at most 16 service levels"});
  }
  for (std::size_t level = 0; level < (map ? map->size() : kServiceLevels); ++level) {
    const auto lane = map ? (*map)[level] : static_cast<std::int64_t>(level) % config.lanes;
    if (lane >= config.lanes && lane != kNoLane) {
      throw settings.error(kSlToVl, {fmt::format("lane {} is beyond the link's {}", lane,
                                                 counted(config.lanes, "lane")),
                                     "use a lower lane, or raise link.qos.lanes"});
    }
    config.lane_of[level] = static_cast<Lane>(lane);
  }
}

void read_infiniband(const Settings& settings, QosConfig& config) {
  config.lanes = static_cast<int>(settings.get(kLanes));
  read_lane_map(settings, config);
  config.high_limit = static_cast<int>(settings.get(kHighLimit));
  config.high_table = read_table(settings, kHighTable);
  if (settings.find(kLowTable)) {
    config.low_table = read_table(settings, kLowTable);
    return;
  }
  for (Lane lane = 0; lane < static_cast<Lane>(config.lanes); ++lane) {
    if (!config.serves(lane)) config.low_table.push_back({lane, kDefaultWeightBlocks});
  }
}

void read_ethernet(const Settings& settings, QosConfig& config) {
  const std::vector<std::int64_t> weights = settings.get(kWeights);
  if (weights.size() != kEthernetPriorities) {
    throw settings.error(kWeights, {fmt::format("the list has {} weights", weights.size()),
                                    "give one for each of the 8 priorities"});
  }
  for (Lane priority = 0; priority < kEthernetPriorities; ++priority) {
    config.lane_of[priority] = priority;
    config.quantum_bytes[priority] = weights[priority] * kQuantumBytes;
  }
  for (const auto priority : settings.get(kStrict)) {
    config.strict |= lane_bit(static_cast<int>(priority));
  }
}

}  // namespace

QosConfig QosConfig::from(const Settings& settings) {
  QosConfig config;
  config.protocol = read_protocol(settings);
  config.lane_of.fill(kNoLane);
  if (config.protocol == Protocol::kInfiniband) {
    read_infiniband(settings, config);
  } else {
    read_ethernet(settings, config);
  }
  return config;
}

bool QosConfig::serves(Lane lane) const {
  return protocol == Protocol::kRoce || has_lane(lanes_in(high_table) | lanes_in(low_table), lane);
}

std::unique_ptr<LaneScheduler> QosConfig::make_scheduler() const {
  if (protocol == Protocol::kRoce) return std::make_unique<EthernetScheduler>(*this);
  return std::make_unique<VirtualLaneArbiter>(*this);
}

}  // namespace weft
