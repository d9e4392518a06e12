#include "overrides.hpp"

#include <algorithm>
#include <fnmatch.h>
#include <set>

#include <fmt/format.h>

#include <weft/base/detail/limit.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/fabric/detail/fabric_wide_keys.hpp>

namespace weft {
namespace {

const TextParameter kMatch = declare(
    "override.*.match", "",
    "The devices that the table applies to, as a shell pattern such as `spine*` or `host[0-3]`. "
    "The table's `switch`, `hca` and `link` keys apply only to those devices and their links.");

constexpr Limit kKindLimit{"the fabric", 1'024, "kinds of overridden device",
                           "match devices that are alike with one pattern"};

/// Finds the devices that a pattern matches. It tests only the names that start with the pattern's
/// literal prefix.
class DeviceIndex {
 public:
  explicit DeviceIndex(const Topology& topology) {
    for (NodeId node = 0; node < topology.node_count(); ++node)
      nodes_.emplace(topology.node(node).name, node);
  }

  std::vector<NodeId> matching(const std::string& pattern) const {
    const std::string prefix = pattern.substr(0, pattern.find_first_of("*?[\\"));
    const auto end = prefix == pattern ? nodes_.upper_bound(prefix) : nodes_.end();
    std::vector<NodeId> matches;
    for (auto entry = nodes_.lower_bound(prefix); entry != end && starts_with(entry->first, prefix);
         ++entry) {
      if (fnmatch(pattern.c_str(), entry->first.c_str(), 0) == 0) matches.push_back(entry->second);
    }
    return matches;
  }

 private:
  std::multimap<std::string, NodeId> nodes_;
};

}  // namespace

bool is_fabric_wide(const std::string& key) {
  static const std::set<std::string> kKeys{"link.mtu",           "link.overhead",
                                           "link.check",         "switch.credits.block",
                                           "switch.pfc.enabled", "switch.pfc.priorities",
                                           "switch.pfc.quanta",  "switch.pfc.refresh_quanta",
                                           "hca.recovery",       "hca.first_sequence",
                                           "hca.congestion",     "hca.transport",
                                           "hca.uet.crc",        "switch.trim.enabled",
                                           "link.crc_bits"};
  return kKeys.count(key) != 0 || starts_with(key, "link.qos.") ||
         starts_with(key, "link.credits.") || starts_with(key, "switch.sonic.") ||
         !(starts_with(key, "link.") || starts_with(key, "switch.") || starts_with(key, "hca."));
}

Overrides::Overrides(const Settings& settings, const Topology& topology)
    : settings_(settings), names_(settings.names_in("override")), kind_of_(topology.node_count()) {
  if (names_.empty()) return;
  const DeviceIndex devices(topology);
  std::vector<Tables> tables_of_node(topology.node_count());
  for (std::size_t table = 0; table < names_.size(); ++table) {
    const std::string& name = names_[table];
    const std::string pattern = lowercase(settings.get(kMatch, {name}));
    std::set<bool> matches_hosts;
    for (const NodeId node : devices.matching(pattern)) {
      matches_hosts.insert(topology.is_host(node));
      tables_of_node[node].push_back(static_cast<std::uint16_t>(table));
    }
    if (matches_hosts.empty()) {
      throw settings.error(
          kMatch, {excerpt(pattern) + " matches no device", "`weft topology` shows the names"},
          {name});
    }
    check_keys(name, matches_hosts.count(true) != 0, matches_hosts.count(false) != 0);
  }
  std::map<Tables, std::uint16_t> kinds{{{}, 0}};
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    const auto [kind, is_new] = kinds.try_emplace(tables_of_node[node], kinds.size());
    kind_of_[node] = kind->second;
    if (!is_new) continue;
    if (kind->second > kKindLimit.max)
      throw settings.error(kMatch, kKindLimit.breach(), {names_[kind->first.back()]});
    tables_of_kind_.push_back(kind->first);
  }
  for (std::size_t kind = 1; kind < kind_count(); ++kind) settings_of_kind(kind).check_effects();
}

Names Overrides::names_of(const Tables& tables) const {
  std::vector<std::string> names;
  for (const std::uint16_t table : tables) names.push_back(names_[table]);
  return names;
}

void Overrides::check_keys(const std::string& name, bool matches_host, bool matches_switch) const {
  for (const std::string& key : settings_.keys_of_override(name)) {
    const std::string whole_key = fmt::format("override.{}.{}", name, key);
    if (is_fabric_wide(key))
      throw settings_.error(
          whole_key, {"this must be the same throughout a fabric", "set it outside the override"});
    if ((starts_with(key, "hca.") && !matches_host) ||
        (starts_with(key, "switch.") && !matches_switch)) {
      throw settings_.error(whole_key, {"the table matches no such device, so this has no effect",
                                        "change the match"});
    }
  }
}

void Overrides::finish_cables(Topology& topology, LinkConfig& config) const {
  std::map<std::pair<std::uint16_t, std::uint16_t>, CableChange> changes;
  for (PortRef end; end.node < topology.node_count(); ++end.node) {
    for (end.port = 0; end.port < topology.node(end.node).ports.size(); ++end.port) {
      const Topology::Link& link = topology.link(end);
      if (link.peer < end.node) continue;
      const auto [entry, is_new] = changes.try_emplace({kind_of_[end.node], kind_of_[link.peer]});
      if (is_new) entry->second = change_between(entry->first.first, entry->first.second, config);
      const auto& [rate, delay_ps, added, layer] = entry->second;
      Cable cable = Cable{rate.value_or(link.cable.rate), delay_ps.value_or(link.cable.delay_ps),
                          link.cable.loss}
                        .with(added);
      cable.layer = layer;
      topology.set_cable(end, cable);
    }
  }
}

Overrides::CableChange Overrides::change_between(std::uint16_t a, std::uint16_t b,
                                                 LinkConfig& config) const {
  Tables tables;
  std::set_union(tables_of_kind_[a].begin(), tables_of_kind_[a].end(), tables_of_kind_[b].begin(),
                 tables_of_kind_[b].end(), std::back_inserter(tables));
  const Settings merged = settings_with(tables);
  const Cable cable = Cable::from(merged);
  CableChange change{{}, {}, Cable::added_by(merged)};
  for (const std::uint16_t table : tables) {
    for (const std::string& key : settings_.keys_of_override(names_[table])) {
      if (starts_with(key, "link."))
        change.layer = static_cast<std::uint32_t>(config.layers.size());
      if (key == "link.rate") change.rate = cable.rate;
      if (key == "link.delay" || key == "link.length") change.delay_ps = cable.delay_ps;
    }
  }
  if (change.layer != 0) config.layers.push_back(LinkLayer::from(merged));
  return change;
}

}  // namespace weft
