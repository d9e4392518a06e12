#include "setting_warnings.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>
#include <weft/fabric/fabric_plan.hpp>

namespace weft {
namespace {

/// The value of `rnr_retry` that means "for ever" in the verbs API.
constexpr std::int64_t kVerbsEndlessRetries = 7;

/// Calls `message_of` for the devices from `first` up to `end`, and adds one warning per distinct
/// message. An empty message means no warning.
template <class MessageOf>
void warn_of_devices(const Topology& topology, NodeId first, NodeId end, Findings& findings,
                     MessageOf message_of) {
  std::map<std::string, std::vector<NodeId>> devices_by_message;
  for (NodeId node = first; node < end; ++node) {
    const std::string message = message_of(node);
    if (!message.empty()) devices_by_message[message].push_back(node);
  }
  for (const auto& [message, devices] : devices_by_message) {
    std::string where = topology.node(devices.front()).name;
    const auto others = static_cast<std::int64_t>(devices.size()) - 1;
    if (others > 0) where += " and " + counted(others, "other");
    findings.push_back({"warning", where, message});
  }
}

std::string warning_of_rnr_retries(const HcaConfig& config) {
  if (config.reliability.not_ready_retries != kVerbsEndlessRetries) return "";
  return "hca.rnr_retries = 7 is seven retries here, but in the verbs API 7 means no limit; for "
         "that, write \"unlimited\"";
}

std::string warning_of_link_rate(const HcaConfig& config, const Topology::Node& host) {
  if (!config.max_link_rate || host.ports.empty()) return "";
  BitsPerSecond rate = 0;
  for (const Topology::Link& link : host.ports) rate = std::max(rate, link.cable.rate);
  if (rate <= *config.max_link_rate) return "";
  return fmt::format(
      "the {} adapter is made for links of up to {}, and its link runs at {}; choose another "
      "hca.preset, or raise hca.max_link_rate for a design of your own",
      config.preset, format_rate(static_cast<double>(*config.max_link_rate)),
      format_rate(static_cast<double>(rate)));
}

std::string warning_of_engine(const SwitchConfig& config) {
  if (!config.has_hypothetical_engine) return "";
  return fmt::format(
      "the reduction engine that sharp uses is hypothetical: no public source gives {} one; "
      "describe your own by changing a key of switch.reduction, or choose another algorithm",
      config.preset);
}

/// Counts the traffic tables in which `key` has this value. The value must not be the key's
/// default.
std::size_t count_traffic_with(const Settings& settings, const std::string& key,
                               const std::string& value) {
  const std::string declared_key = "traffic.*." + key;
  const std::vector<std::string> names = settings.names_in("traffic");
  const bool is_ever_given = std::any_of(names.begin(), names.end(), [&](const std::string& name) {
    return settings.is_changed(Settings::fill_names(declared_key, {name}));
  });
  if (!is_ever_given) return 0;  // avoids resolving every key
  const std::vector<Settings::Resolved> entries = settings.resolved();
  return static_cast<std::size_t>(
      std::count_if(entries.begin(), entries.end(), [&](const Settings::Resolved& entry) {
        return entry.declaration->key == declared_key && entry.text == value;
      }));
}

/// Returns the first key of congestion control that the scenario changes, or "".
std::string given_congestion_key(const Settings& settings) {
  const std::string scheme = settings.text("hca.congestion");
  const std::string table = fmt::format("hca.{}.", scheme);
  for (const auto& [key, declaration] : declarations()) {
    if (starts_with(key, table) && settings.is_changed(key)) return key;
  }
  for (const std::string& name : settings.names_in("override")) {
    for (const std::string& key : settings.keys_of_override(name)) {
      if (starts_with(key, table)) return fmt::format("override.{}.{}", name, key);
    }
  }
  return scheme != "none" && settings.is_changed("hca.congestion") ? "hca.congestion" : "";
}

void warn_of_idle_congestion_keys(const Settings& settings, Findings& findings) {
  const std::size_t multicast_tables = count_traffic_with(settings, "pattern", "multicast");
  const std::size_t datagram_tables =
      std::max(multicast_tables, count_traffic_with(settings, "transport", "ud") +
                                     count_traffic_with(settings, "transport", "uud"));
  if (datagram_tables == 0 || datagram_tables < settings.names_in("traffic").size()) return;
  const std::string key = given_congestion_key(settings);
  if (key.empty()) return;
  findings.push_back(
      {"warning", key,
       key +
           " has no effect: all the traffic is datagrams, which have no "
           "congestion control; " +
           (multicast_tables == datagram_tables ? "remove it" : R"(use transport "rc" or "uc")")});
}

/// Warns if adapters vary their packets' entropy, but the switches' fixed routes ignore it.
void warn_of_idle_paths(const FabricPlan& plan, Findings& findings) {
  if (plan.hca_configs.front().keeps_path || plan.topology.switch_count() < 2) return;
  const std::string& policy = plan.switch_configs.front().routing.policy;
  if (!plan.switch_configs.front().routing.traits.uses_fixed_ports) return;
  findings.push_back({"warning", "hca.paths",
                      "hca.paths moves no packet, since " + policy +
                          " routing does not hash; set "
                          "switch.routing.policy = \"ecmp\", or hca.paths = \"single\""});
}

}  // namespace

void warn_of_doubtful_settings(const Settings& settings, const FabricPlan& plan,
                               Findings& findings) {
  const Topology& topology = plan.topology;
  const HostId hosts = topology.host_count();
  warn_of_devices(topology, 0, hosts, findings,
                  [&](HostId host) { return warning_of_rnr_retries(plan.hca_config(host)); });
  warn_of_devices(topology, 0, hosts, findings, [&](HostId host) {
    return warning_of_link_rate(plan.hca_config(host), topology.node(host));
  });
  if (count_traffic_with(settings, "algorithm", "sharp") > 0) {
    warn_of_devices(topology, hosts, topology.node_count(), findings,
                    [&](NodeId node) { return warning_of_engine(plan.switch_config(node)); });
  }
  warn_of_idle_congestion_keys(settings, findings);
  warn_of_idle_paths(plan, findings);
}

}  // namespace weft
