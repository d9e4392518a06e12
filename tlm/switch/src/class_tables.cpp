#include "class_tables.hpp"

#include <algorithm>
#include <map>

#include <weft/base/detail/limit.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/wire/framing.hpp>

namespace weft {
namespace {

const TableCondition kClassesAreEthernet("switch.class", fabric_is_ethernet());

const IntegerListParameter kClassPriorities =
    declare("switch.class.*.priorities", "auto",
            "The priorities to which the table applies. `auto` is the table's name if that is a "
            "number from 0 to 7, and otherwise all priorities.")
        .between("0", "7")
        .or_word("auto");

const IntegerListParameter kClassPorts =
    declare("switch.class.*.ports", "all",
            "The ports to which the table applies, counted from 0. A table that lists ports wins "
            "over a table that does not. Otherwise the last table by name wins.")
        .between("0", "4095")
        .or_word("all");

constexpr Limit kClassLimit{"the switch", 1'024, "classes", "give ports that are alike one table"};

LaneMask priorities_of_class(const Settings& settings, const std::string& name) {
  const auto listed = settings.find(kClassPriorities, {name});
  if (name.size() == 1 && name >= "0" && name <= "7" && !listed) return lane_bit(name[0] - '0');
  const bool is_number = name.find_first_not_of("-0123456789") == std::string::npos;
  if (!listed && (is_number || !settings.find(kClassPorts, {name}))) {
    throw settings.error("switch.class." + name,
                         {excerpt(name) + " is no priority",
                          "name the table from 0 to 7, or give it `priorities` or `ports`"});
  }
  if (!listed) return first_lanes(kEthernetPriorities);
  if (listed->empty())
    throw settings.error(kClassPriorities, {"the list is empty", "name a priority"}, {name});
  return lane_mask(*listed);
}

}  // namespace

std::int64_t lowest_port_of_class(const Settings& settings, const std::string& name) {
  const auto ports = settings.find(kClassPorts, {name});
  if (!ports) return 0;
  return ports->empty() ? kMaxPorts : *std::min_element(ports->begin(), ports->end());
}

ClassTables::ClassTables(const Settings& settings) {
  if (read_protocol(settings) == Protocol::kInfiniband) return;
  for (const std::string& name : settings.names_in("switch.class")) {
    tables_.push_back(
        {{name}, priorities_of_class(settings, name), settings.find(kClassPorts, {name})});
    if (tables_.size() > kClassLimit.max)
      throw settings.error("switch.class." + name, kClassLimit.breach());
  }
  if (tables_.empty()) return;

  std::vector<std::size_t> everywhere;
  for (std::size_t place = 0; place < tables_.size(); ++place) {
    if (!tables_[place].ports) everywhere.push_back(place);
  }
  std::vector<std::vector<std::size_t>> places_of_port;
  for (std::size_t place = 0; place < tables_.size(); ++place) {
    for (const std::int64_t port : tables_[place].ports.value_or(std::vector<std::int64_t>())) {
      places_of_port.resize(std::max<std::size_t>(places_of_port.size(), port + 1), everywhere);
      places_of_port[port].push_back(place);
    }
  }
  std::map<std::vector<std::size_t>, std::uint16_t> kinds{{everywhere, 0}};
  tables_at_.kinds.push_back(everywhere);
  for (const std::vector<std::size_t>& places : places_of_port) {
    const auto [kind, is_new] = kinds.try_emplace(places, kinds.size());
    if (is_new) tables_at_.kinds.push_back(places);
    tables_at_.kind_of_port.push_back(kind->second);
  }
}

}  // namespace weft
