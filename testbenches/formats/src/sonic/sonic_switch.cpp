#include "sonic_switch.hpp"

#include <numeric>

#include <fmt/format.h>

#include <weft/base/detail/limit.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/wire/framing.hpp>

#include "votes.hpp"

namespace weft {
namespace {

const TableCondition kIsEthernet("switch.sonic", fabric_is_ethernet());

constexpr Limit kSonicPortLimit{"the file", kMaxPorts, "ports", "describe one switch"};
constexpr const char* kDigits = "0123456789";

/// Returns a sort key that puts "ethernet8" before "ethernet16". It prefixes each run of digits
/// with its length.
std::string numeric_order_of(const std::string& name) {
  std::string order;
  for (std::size_t start = 0; start < name.size();) {
    const std::size_t digits = std::min(name.find_first_of(kDigits, start), name.size());
    const std::size_t end = std::min(name.find_first_not_of(kDigits, digits), name.size());
    order += fmt::format("{}\1{:08}{}", name.substr(start, digits - start), end - digits,
                         name.substr(digits, end - digits));
    start = end;
  }
  return order;
}

/// Splits a list of ports. Names with no digit, such as "global" and "cpu", are not ports.
std::vector<std::string> port_names_in(const std::string& list) {
  std::vector<std::string> names;
  for (const std::string& name : split(list, ',')) {
    if (name.find_first_of(kDigits) != std::string::npos) names.emplace_back(trim(name));
  }
  return names;
}

/// A key such as "ethernet0|3-4", split into its ports and its range. A chassis puts more parts in
/// front.
struct RangeKey {
  explicit RangeKey(const std::string& key) {
    const std::vector<std::string> parts = split(key, '|');
    const std::vector<std::string> ends = split(parts.back(), '-');
    try {
      first = parse_integer(trim(ends.front()));
      last = parse_integer(trim(ends.back()));
    } catch (const ValueError&) {
      last = -1;
    }
    if (parts.size() < 2 || ends.size() > 2 || last < first)
      throw ValueError(excerpt(key) + " is no port and range", R"(write it as "Ethernet0|3-4")");
    ports = parts[parts.size() - 2];
  }

  std::string ports;
  std::int64_t first = 0;
  std::int64_t last = 0;
};

LaneMask groups_in(const std::string& pfc_enable) {
  LaneMask groups = 0;
  for (const std::string& group :
       pfc_enable.empty() ? std::vector<std::string>() : split(pfc_enable, ',')) {
    const std::string_view digit = trim(group);
    if (digit.size() != 1 || digit < "0" || digit > "7")
      throw ValueError("pfc_enable is " + excerpt(pfc_enable),
                       R"(list priorities from 0 to 7, as in "3,4")");
    groups |= lane_bit(digit.front() - '0');
  }
  return groups;
}

}  // namespace

SonicSwitch::SonicSwitch(SonicFile& own, const std::string& own_key, const Settings& settings) {
  const bool is_qos = own_key == kSonicQosKey;
  const std::string other_path = settings.text(is_qos ? kSonicBuffersKey : kSonicQosKey);
  std::vector<SonicFile> files{own};
  if (other_path != "none") files.emplace_back(other_path);
  find_ports(files);
  std::iota(group_of.begin(), group_of.end(), 0);
  queue_of = group_of;
  if (is_qos || files.size() > 1) read_classes(is_qos ? own : files.back());
  if (!settings.is_given("switch.pfc.priorities")) return;

  const LaneMask in_file = lane_mask(lossless);
  const Declaration& key = declarations().at("switch.pfc.priorities");
  lossless = std::get<std::vector<std::int64_t>>(key.parse(settings.text(key.key)));
  for (LaneMask rest = without(lane_mask(lossless), in_file); rest != 0;
       rest = without_lowest(rest))
    group_of[lowest_lane(rest)] = lowest_lane(rest);
  lossless_at.clear();
}

void SonicSwitch::find_ports(std::vector<SonicFile> files) {
  std::map<std::string, std::string> by_order;
  const auto add = [&](const std::string& list) {
    for (const std::string& name : port_names_in(list)) by_order[numeric_order_of(name)] = name;
  };
  for (SonicFile& file : files) {
    for (const auto& entry : file.table("CABLE_LENGTH")) {
      for (const std::string& port : entry.second.unread_fields()) add(port);
    }
    for (const char* table : {"PORT", "PORT_QOS_MAP", "BUFFER_PORT_INGRESS_PROFILE_LIST",
                              "BUFFER_PORT_EGRESS_PROFILE_LIST"}) {
      for (const auto& entry : file.table(table)) add(entry.first);
    }
    for (const char* table : {"BUFFER_PG", "BUFFER_QUEUE", "QUEUE"}) {
      for (const auto& entry : file.table(table)) add(RangeKey(entry.first).ports);
    }
  }
  kSonicPortLimit.check(static_cast<std::int64_t>(by_order.size()));
  for (const auto& entry : by_order) {
    numbers_[entry.second] = static_cast<PortId>(names_.size());
    names_.push_back(entry.second);
  }
}

std::vector<PortId> SonicSwitch::ports_in(const std::string& names) const {
  std::vector<PortId> ports;
  for (const std::string& name : port_names_in(names)) ports.push_back(numbers_.at(name));
  return ports;
}

ByPriorityAndPort<const SonicRow*> SonicSwitch::rows_of(const SonicTable& table,
                                                        const ClassMap& map) const {
  ByPriorityAndPort<const SonicRow*> rows;
  for (const auto& [key, row] : table) {
    const RangeKey range(key);
    for (const PortId port : ports_in(range.ports)) {
      for (Lane priority = 0; priority < kEthernetPriorities; ++priority) {
        if (map[priority] >= range.first && map[priority] <= range.last)
          rows[priority][port] = &row;
      }
    }
  }
  return rows;
}

const SonicRow* SonicSwitch::map_named_by(SonicFile& qos, const std::string& field,
                                          const std::string& table) {
  Votes<std::string> votes;
  for (const auto& entry : qos.table("PORT_QOS_MAP")) {
    if (entry.second.has(field)) votes.add(entry.second.read(field));
  }
  const std::optional<std::string> name = votes.winner();
  if (!name) return nullptr;
  if (votes.is_split())
    notes.push_back(fmt::format("its ports differ in {}; all are given the commonest, {}", field,
                                excerpt(*name)));
  const SonicTable& maps = qos.table(table);
  if (maps.count(*name) != 0) return &maps.at(*name);
  notes.push_back(fmt::format("its {} has no {}, so that map is not used", table, excerpt(*name)));
  return nullptr;
}

SonicSwitch::ClassMap SonicSwitch::read_map(SonicFile& qos, const std::string& field,
                                            const std::string& table) {
  const SonicRow* row = map_named_by(qos, field, table);
  ClassMap map{};
  for (Lane priority = 0; priority < kEthernetPriorities; ++priority) {
    const std::string name = std::to_string(priority);
    map[priority] =
        row != nullptr && row->has(name) ? static_cast<Lane>(row->number(name, 0, 255)) : priority;
  }
  return map;
}

/// A traffic class is lossless at a port if its priority group has PFC there.
void SonicSwitch::read_classes(SonicFile& qos) {
  group_of = read_map(qos, "tc_to_pg_map", "TC_TO_PRIORITY_GROUP_MAP");
  queue_of = read_map(qos, "tc_to_queue_map", "TC_TO_QUEUE_MAP");
  const ClassMap paused_queue = read_map(qos, "pfc_to_queue_map", "MAP_PFC_PRIORITY_TO_QUEUE");
  Votes<LaneMask> votes;
  LaneMask anywhere = 0;
  for (const auto& [names, row] : qos.table("PORT_QOS_MAP")) {
    const LaneMask groups = groups_in(row.read("pfc_enable"));
    LaneMask priorities = 0;
    for (Lane priority = 0; priority < kEthernetPriorities; ++priority) {
      if (group_of[priority] < kEthernetPriorities && has_lane(groups, group_of[priority]))
        priorities |= lane_bit(priority);
    }
    for (const PortId port : ports_in(names)) lossless_at[port] = priorities;
    if (priorities != 0) votes.add(priorities);
    anywhere |= priorities;
  }
  const LaneMask commonest = votes.winner().value_or(0);
  for (LaneMask rest : {commonest, without(anywhere, commonest)}) {
    for (; rest != 0; rest = without_lowest(rest)) lossless.push_back(lowest_lane(rest));
  }
  for (const std::int64_t priority : lossless) {
    if (std::count(group_of.begin(), group_of.end(), group_of[priority]) == 1 &&
        std::count(queue_of.begin(), queue_of.end(), queue_of[priority]) == 1 &&
        paused_queue[group_of[priority]] == queue_of[priority])
      continue;
    notes.push_back(
        fmt::format("its maps do not give the lossless class {} a priority group and a paused "
                    "queue to itself, but here it has both",
                    priority));
  }
}

/// If nothing says which priorities are lossless, 3 to 5 are kept apart, since each is lossless by
/// default in some topology.
Lane SonicSwitch::first_sharer(const ClassMap& map, Lane priority) const {
  const LaneMask alone =
      lossless.empty() ? lane_bit(3) | lane_bit(4) | lane_bit(5) : lane_mask(lossless);
  if (has_lane(alone, priority)) return priority;
  Lane first = 0;
  while (has_lane(alone, first) || map[first] != map[priority]) ++first;
  return first;
}

void note_unused(const SonicFile& file, const std::string& other_key,
                 const std::vector<std::string>& tables_of_other, Import& import) {
  const std::vector<std::string> notes = file.name_unused(other_key, tables_of_other);
  import.notes.insert(import.notes.end(), notes.begin(), notes.end());
}

}  // namespace weft
