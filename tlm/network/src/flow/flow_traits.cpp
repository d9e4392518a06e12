// The keys and metrics that the flow level supports. Anything that is not listed here needs
// packets, so a new key or metric is refused at flow level until it is added.

#include "flow_traits.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>
#include <weft/switch/router.hpp>

#include "unseen_limits.hpp"

namespace weft {
namespace {

/// Every key of these tables is supported, apart from the exceptions. The topology and the traffic
/// sources are the same at both levels, even if a user wrote them.
const std::set<std::string> kWholeTables{"cost", "fabric", "nccl", "override", "server", "traffic"};
const std::set<std::string> kExceptions{"fabric.round_trip", "fabric.router_latency",
                                        "fabric.routers",    "fabric.subnets",
                                        "traffic.*.pkey",    "traffic.*.verify"};

/// The other supported keys, by table.
const std::map<std::string, std::string> kListedKeys{
    {"", "fidelity format seed stop warmup"},
    {"fault.*.", "count duration host kind link period plane rate reroute_delay start"},
    {"hca.",
     "ack_every ack_timeout max_link_rate memory message_rate paths post_interval preset "
     "receive_latency retries send_latency spread transport"},
    {"hca.doorbell.", "batch share"},
    {"hca.gpu.", "copy_latency copy_rate rate read_latency"},
    {"hca.pcie.",
     "generation lanes max_payload max_read_request read_latency request_interval request_latency "
     "tags"},
    {"hca.uet.", "crc"},
    {"link.", "crc_bits delay length mtu overhead phy_latency rate vlan"},
    {"link.qos.", "dscp_map high high_limit lanes low sl_to_vl strict weights"},
    {"switch.", "capacity clock forwarding preset"},
    {"switch.class.*.", "level ports priorities weight"},
    {"switch.pfc.", "priorities"},  // the first of these is the traffic's default priority
    {"switch.pipeline.",
     "admit_cycles arbitrate_cycles egress_cycles parse_cycles route_cycles width"},
    {"switch.reduction.",
     "alus depth interval_cycles low_latency_payload memory operations streaming trees width"},
    {"switch.routing.", "policy"}};

/// These keys change no rate. They are supported because they decide a run's warnings, and what
/// `weft zoom` replays in packets.
const std::set<std::string> kMechanisms{"hca.congestion",      "link.flow_control",
                                        "switch.architecture", "switch.ecn.enabled",
                                        "switch.pfc.enabled",  "switch.trim.enabled"};

/// The supported metrics, in addition to the traffic sources' own. A name that ends in a dot stands
/// for every metric that starts with it.
const std::vector<std::string> kFlowMetrics{"contention.",
                                            "fabric.",
                                            "fct.",
                                            "flows.",
                                            "goodput_gbps",
                                            "nvlink.bytes",
                                            "slowdown.",
                                            "reduction.trees",
                                            "reduction.alu_busy_ns",
                                            "time.",
                                            "routing.imbalance",
                                            "routing.reroutes",
                                            "area.",
                                            "cost.",
                                            "energy.",
                                            "parts.",
                                            "power."};

bool flow_level_takes(const std::string& key_or_table) {
  static const std::set<std::string> kKeys = [] {
    std::set<std::string> keys = kMechanisms;
    for (const auto& [table, names] : kListedKeys) {
      for (const std::string& name : split_words(names)) keys.insert(table + name);
    }
    return keys;
  }();
  if (kWholeTables.count(key_or_table.substr(0, key_or_table.find('.'))) != 0)
    return kExceptions.count(key_or_table) == 0;
  const auto inside = kKeys.lower_bound(key_or_table + ".");
  return kKeys.count(key_or_table) != 0 ||
         (inside != kKeys.end() && starts_with(*inside, key_or_table + "."));
}

bool flow_level_measures(const Metric& metric) {
  if (metric.scope() == Metric::Scope::kSources) return metric.name() != "result_digest";
  return std::any_of(kFlowMetrics.begin(), kFlowMetrics.end(), [&](const std::string& name) {
    return name.back() == '.' ? starts_with(metric.name(), name) : metric.name() == name;
  });
}

/// Refuses any value of `key` that is not allowed. No default could stand in for such a value. So
/// it is refused even if the flow level was chosen by a later layer of settings.
void allow_only(const Settings& settings, const std::string& key, const Names& allowed) {
  Condition other{key, {}};
  for (const std::string& word : declarations().at(key).words()) {
    if (std::count(allowed.begin(), allowed.end(), word) == 0) other.values.push_back(word);
  }
  if (!settings.holds_anywhere(other)) return;
  for (const Settings::Resolved& entry : settings.resolved()) {
    if (entry.declaration->key != key ||
        std::count(allowed.begin(), allowed.end(), entry.text) != 0)
      continue;
    throw settings.error(
        entry.key,
        {fmt::format("{} needs packets, and fidelity is {}", entry.text, settings.text("fidelity")),
         fmt::format(R"(use {}, or set fidelity = "packet")", list_alternatives(allowed))});
  }
}

/// Subnets and P_Keys cannot just be ignored. That would lose hosts, or deliver flows that the
/// fabric would not.
[[noreturn]] void refuse_divided_fabric(const Settings& settings) {
  throw settings.error("fidelity", {"the flow level has neither P_Keys nor routers between subnets",
                                    R"(set fidelity = "packet")"});
}

void check_flow_level_choices(const Settings& settings) {
  Settings in_packets = settings;
  in_packets.begin_layer();
  in_packets.set("fidelity", "packet");
  if (in_packets.text("fabric.subnets") != "1" || !in_packets.names_in("pkey").empty())
    refuse_divided_fabric(settings);
  allow_only(settings, "fault.*.kind", {"link_down", "link_degrade", "slow_host"});
  allow_only(settings, "hca.transport", {"rdma", "uet"});
  allow_only(settings, "switch.routing.policy",
             RoutingPolicies::names_if(
                 [](const RoutingTraits& traits) { return !traits.detours_by_groups; }));
}

void warn_of_what_flows_lack(const Settings& settings, FabricPlan& plan) {
  if (plan.topology.subnet_count > 1) refuse_divided_fabric(settings);
  const auto warn = [&](const std::string& where, const std::string& message) {
    plan.findings.push_back({"warning", where, message});
  };
  if (settings.holds_anywhere({"switch.routing.policy", {"flowlet"}})) {
    warn("switch.routing.policy",
         "the flow level spreads flowlets evenly over their paths, which is optimistic: a flow "
         "with no gaps keeps to one");
  }
  if (settings.holds_anywhere({"switch.architecture", {"input_fifo"}})) {
    warn("switch.architecture",
         "the flow level does not see head-of-line blocking, which can hold an input_fifo switch "
         "to 59% of its links' rate");
  }
  if (settings.holds_anywhere({"hca.congestion", {"hpcc"}})) {
    warn("hca.congestion",
         "HPCC's window keeps a link a few percent below line rate; the flow level does not see "
         "that");
  }
  if (settings.holds_anywhere({"fault.*.kind", {"link_down"}})) {
    warn("fault",
         "at flow level a link that goes down loses nothing, so recovery from loss takes no time; "
         "and a flow that is spread keeps even shares of the paths that are left, where packets "
         "might find idler ones");
  }
  warn_of_unseen_limits(plan);
}

}  // namespace

NetworkTraits flow_level_traits() {
  NetworkTraits traits;
  traits.has_packets = false;
  traits.can_be_cut = false;
  traits.takes = flow_level_takes;
  traits.measures = flow_level_measures;
  traits.check = check_flow_level_choices;
  traits.review = warn_of_what_flows_lack;
  return traits;
}

}  // namespace weft
