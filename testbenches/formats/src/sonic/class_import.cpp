#include "class_import.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "votes.hpp"

namespace weft {
namespace {

/// The general key that each key of a class overrides.
const std::map<std::string, std::string> kGeneralKeys{
    {"alpha", "switch.buffer.alpha"},
    {"ingress_limit", "switch.buffer.ingress_limit"},
    {"reserved", "switch.buffer.reserved"},
    {"egress_alpha", "switch.buffer.egress_alpha"},
    {"egress_limit", "switch.buffer.egress_limit"},
    {"queue_reserved", "switch.buffer.queue_reserved"},
    {"headroom", "switch.pfc.headroom"},
    {"xon_offset", "switch.pfc.xon_offset"},
    {"ecn", "switch.ecn.enabled"},
    {"kmin", "switch.ecn.kmin"},
    {"kmax", "switch.ecn.kmax"},
    {"pmax", "switch.ecn.pmax"},
    {"weight", "link.qos.weights"},
    {"level", "link.qos.strict"}};

std::string table_of(Lane priority) { return fmt::format("switch.class.{}.", priority); }

}  // namespace

void ClassImport::add_default(Lane priority, ClassValues values) {
  if (values_[priority].empty()) add(priority, 0, std::move(values));
}

ClassValues ClassImport::commonest_of(LaneMask priorities) const {
  Votes<ClassValues> votes;
  for (; priorities != 0; priorities = without_lowest(priorities)) {
    for (const auto& entry : values_[lowest_lane(priorities)]) votes.add(entry.second);
  }
  return votes.winner().value_or(ClassValues());
}

void ClassImport::write_general(const ClassValues& values) {
  for (const auto& [key, text] : values) {
    if (kGeneralKeys.count(key) != 0) import_.values[kGeneralKeys.at(key)] = text;
  }
}

/// The tables for ports have names that sort before a scenario's own tables, so the scenario's win.
void ClassImport::write_class(Lane priority, const ClassValues& implied) {
  const ClassValues usual = commonest(priority);
  for (const auto& [key, text] : usual) {
    if (implied.count(key) == 0 || implied.at(key) != text)
      write_key(table_of(priority), priority, key, text);
  }
  std::map<ClassValues, std::vector<PortId>> unusual;
  for (const auto& [port, values] : values_[priority]) {
    if (values != usual) unusual[values].push_back(port);
  }
  for (const auto& [values, ports] : unusual) {
    const std::string table =
        fmt::format("switch.class.{}_sonic_{}_port{}.", priority, subject_, ports.front());
    import_.values[table + "priorities"] = fmt::format("[{}]", priority);
    import_.values[table + "ports"] = fmt::format("[{}]", fmt::join(ports, ", "));
    for (const auto& [key, text] : values) write_key(table, priority, key, text);
  }
}

void ClassImport::write_key(const std::string& table, Lane priority, const std::string& key,
                            const std::string& text) {
  import_.values[table + key] = text;
  std::vector<std::string>& general_keys = import_.general_keys[table + key];
  if (kGeneralKeys.count(key) != 0) general_keys.push_back(kGeneralKeys.at(key));
  if (table != table_of(priority)) general_keys.push_back(table_of(priority) + key);
}

}  // namespace weft
