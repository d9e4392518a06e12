#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>
#include <weft/link/qos_config.hpp>

namespace weft {
namespace {

const IntegerParameter kLanes =
    declare("link.qos.lanes", "8", "The number of virtual lanes that carry data.")
        .between("1", "15")
        .when(fabric_has_virtual_lanes());

const IntegerListParameter kSlToVl =
    declare("link.qos.sl_to_vl", "auto",
            "The lane of each service level, starting with level 0. A level with lane 15, or with "
            "no entry, cannot be used. `auto` maps level n to lane n modulo the number of lanes.")
        .between("0", "15")
        .or_word("auto")
        .when(fabric_has_virtual_lanes());

const TextParameter kHighTable =
    declare("link.qos.high", "0:4",
            "The high-priority arbitration table, as in OpenSM: up to 64 entries of lane:weight, "
            "separated by commas. A weight is 0 to 255 blocks of 64 B.")
        .when(fabric_has_virtual_lanes());

const TextParameter kLowTable =
    declare("link.qos.low", "auto",
            "The low-priority arbitration table. `auto` gives weight 4 to each lane that has no "
            "weight in the high-priority table.")
        .or_word("auto")
        .when(fabric_has_virtual_lanes());

const IntegerParameter kHighLimit =
    declare("link.qos.high_limit", "0",
            "How much the high table may send, in units of 4 KiB, before the low table sends a "
            "packet. 0 allows one packet; 255 is unlimited.")
        .between("0", "255")
        .when(fabric_has_virtual_lanes());

const Condition kHasPriorities = fabric_is_ethernet().because(
    "virtual lanes share a link by the tables link.qos.high and link.qos.low");

const IntegerListParameter kStrict =
    declare("link.qos.strict", "[6, 7]",
            "Priorities that go before all others, the highest first. The rest share the link by "
            "deficit round robin.")
        .between("0", "7")
        .when(kHasPriorities);

const IntegerListParameter kWeights =
    declare("link.qos.weights", "[1, 1, 1, 1, 1, 1, 1, 1]",
            "The deficit round-robin weight of each of the 8 priorities, in quanta of 1 KiB.")
        .between("1", "1000")
        .when(kHasPriorities);

constexpr int kDefaultWeightBlocks = 4;
constexpr std::size_t kMaxTableEntries = 64;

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
  } catch (const ValueError& cause) {
    throw settings.error(parameter, cause);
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
  config.strict = lane_mask(settings.get(kStrict));
}

}  // namespace

LaneMask lanes_in(const std::vector<LaneWeight>& table) {
  LaneMask lanes = 0;
  for (const LaneWeight& entry : table) {
    if (entry.blocks > 0) lanes |= lane_bit(entry.lane);
  }
  return lanes;
}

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

bool QosConfig::is_shaped() const {
  return port_shaping.max ||
         std::any_of(lane_shaping.begin(), lane_shaping.end(),
                     [](const Shaping& shaping) { return shaping.min || shaping.max; });
}

bool QosConfig::serves(Lane lane) const {
  return protocol == Protocol::kRoce || has_lane(lanes_in(high_table) | lanes_in(low_table), lane);
}

}  // namespace weft
