#include <algorithm>

#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>
#include <weft/fabric/detail/buffer_review.hpp>
#include <weft/fabric/detail/link_buffers.hpp>
#include <weft/fabric/fabric_plan.hpp>
#include <weft/fabric/multicast.hpp>

#include "overrides.hpp"
#include "pkeys.hpp"
#include "round_trip.hpp"
#include "router_plan.hpp"
#include "topology_review.hpp"

namespace weft {
namespace {

const IntegerParameter kSeed =
    declare("seed", "1", "Seeds every random choice. The same seed gives the same result.")
        .between("0", "9223372036854775807");

const FlagParameter kCheckLinks =
    declare("link.check", "false",
            "Puts a protocol checker in every link. A violation makes the exit status 1.");

bool takes_links_down(const FabricPlan& plan) {
  return std::any_of(plan.faults.begin(), plan.faults.end(),
                     [](const Fault& fault) { return fault.kind == Fault::Kind::kLinkDown; });
}

LinkConfig link_config_in(const Settings& settings) {
  LinkConfig link = LinkConfig::from(settings);
  link.framing = framing_in(settings);
  return link;
}

/// Checks that `switch.pfc.enabled`, which applies to the whole fabric, agrees with each link's
/// `link.flow_control`.
void check_flow_controls(const Settings& settings, const FabricPlan& plan) {
  bool has_pauses = false;
  for (NodeId node = 0; node < plan.topology.node_count(); ++node) {
    for (const Topology::Link& link : plan.topology.node(node).ports)
      has_pauses =
          has_pauses || plan.link.layer_of(link.cable).backpressure == Backpressure::kPause;
  }
  if (has_pauses == (settings.text("switch.pfc.enabled") == "true")) return;
  throw settings.error(
      has_pauses && !settings.is_given("switch.pfc.enabled") ? "link.flow_control"
                                                             : "switch.pfc.enabled",
      has_pauses ? ValueError("some link's flow control pauses, and PFC is off",
                              "set switch.pfc.enabled = true")
                 : ValueError("PFC is on, and no link's flow control uses it",
                              "set switch.pfc.enabled = false, or change link.flow_control"));
}

/// Refuses a key or a fault that only Weft's own device supports, if it applies only to other
/// models.
void check_models(const Settings& settings, const Overrides& overrides, const FabricPlan& plan) {
  for (const bool of_hosts : {true, false}) {
    std::set<std::uint16_t> other_kinds;
    bool has_own = false;
    for (NodeId node = 0; node < plan.topology.node_count(); ++node) {
      if (plan.topology.is_host(node) != of_hosts) continue;
      has_own = has_own || plan.model_of(node).follows_config;
      if (!plan.model_of(node).follows_config) other_kinds.insert(plan.kind_of[node]);
    }
    for (const std::uint16_t kind : other_kinds)
      refuse_unfollowed_keys(of_hosts ? "hca" : "switch", overrides.settings_of_kind(kind),
                             has_own ? settings : Settings());
  }
  for (const Fault& fault : plan.faults) {
    if (fault.kind != Fault::Kind::kSlowHost || plan.model_of(fault.place.node).follows_config)
      continue;
    throw settings.error("fault", {"the model of " + plan.topology.node(fault.place.node).name +
                                       " cannot be a slow host",
                                   "choose another host"});
  }
}

void configure_devices(const Settings& settings, FabricPlan& plan) {
  const Overrides overrides(settings, plan.topology);
  overrides.finish_cables(plan.topology, plan.link);
  check_flow_controls(settings, plan);
  plan.elements = plan_elements(settings, plan.topology);
  for (NodeId node = 0; node < plan.topology.node_count(); ++node)
    plan.kind_of.push_back(overrides.kind_of(node));
  for (std::size_t kind = 0; kind < overrides.kind_count(); ++kind) {
    const Settings own = overrides.settings_of_kind(kind);
    plan.overrides_of_kind.push_back(overrides.names_of_kind(kind));
    const EntryWatch of_switch;
    plan.switch_configs.push_back(SwitchConfig::from(own, plan.link));
    plan.switch_models.push_back(PlannedModel::of_switch(own));
    plan.switch_models.back().is_thread_safe = of_switch.all_were_thread_safe();
    const EntryWatch of_host;
    plan.hca_configs.push_back(HcaConfig::from(own, plan.link));
    plan.host_models.push_back(PlannedModel::of_host(own));
    plan.host_models.back().is_thread_safe = of_host.all_were_thread_safe();
    if (plan.switch_models.back().follows_config) continue;
    plan.switch_configs.back().reduction.trees = 0;
    plan.switch_configs.back().ecn.reset();
  }
  // If any switch can reorder packets, all the adapters use the recovery defaults for reordering.
  const auto reordered =
      std::find_if(plan.hca_configs.begin(), plan.hca_configs.end(),
                   [](const HcaConfig& config) { return config.reliability.is_selective; });
  for (HcaConfig& config : plan.hca_configs) {
    if (reordered == plan.hca_configs.end() || config.reliability.is_selective) continue;
    config.reliability.is_selective = true;
    config.reliability.reorder_window_ps = reordered->reliability.reorder_window_ps;
  }
  plan.faults = read_faults(settings, plan.topology, plan.link);
  check_models(settings, overrides, plan);
  const bool is_dragonfly = plan.topology.shape == Topology::Shape::kDragonfly;
  const bool takes_detours = plan.any_routing_policy(&RoutingTraits::detours_by_groups);
  if (takes_detours && !is_dragonfly) {
    throw settings.error("switch.routing.policy",
                         {"a policy that detours, as ugal does, needs the groups of a dragonfly",
                          R"(use "adaptive")"});
  }
  plan.link.lanes_a_priority =
      plan.topology.lane_scheme.lanes_needed(takes_detours || takes_links_down(plan));
}

/// Limits the ports that each host uses. A user-defined model, or RTL, uses only one.
void choose_host_ports(const Settings& settings, FabricPlan& plan) {
  Topology& topology = plan.topology;
  std::int64_t hosts_with_spares = 0;
  bool has_several = false;
  for (HostId host = 0; host < topology.host_count(); ++host) {
    PortId& max_ports = topology.node(host).max_used_ports;
    const bool is_by_choice = max_ports == 1;
    if (!plan.model_of(host).follows_config) max_ports = 1;
    hosts_with_spares += topology.port_count(host) > max_ports && !is_by_choice ? 1 : 0;
    has_several = has_several || topology.used_ports(host) > 1;
  }
  if (hosts_with_spares > 0) {
    plan.findings.push_back(
        {"warning", topology.planes > 1 ? "fabric.planes" : "fabric.file",
         counted(hosts_with_spares, "host has", "hosts have") +
             " idle links: Weft's adapter uses 16, and any other only its first"});
  }
  if (!has_several && settings.is_changed("hca.spread"))
    plan.findings.push_back(
        {"warning", "hca.spread", "hca.spread has no effect: no host has several ports"});
}

void choose_route_engine(const Settings& settings, FabricPlan& plan) {
  const EntryWatch watch;
  const RouteEngine& engine = plan.route_engine = route_engine_in(settings, plan.topology);
  plan.needs_one_thread = plan.needs_one_thread || !watch.all_were_thread_safe();
  plan.findings.insert(plan.findings.end(), engine.findings.begin(), engine.findings.end());
  if (!engine.leaves_no_choice) return;
  for (NodeId node = plan.topology.host_count(); node < plan.topology.node_count(); ++node) {
    const RoutingConfig& routing = plan.switch_config(node).routing;
    if (routing.traits.uses_fixed_ports) continue;
    throw plan.settings_of(settings, node)
        .error("switch.routing.policy",
               {"the routing engine gives one port for each host, which leaves " + routing.policy +
                    " no choice",
                R"(use "static", or another fabric.routing_engine)"});
  }
}

}  // namespace

FabricPlan::FabricPlan(const Settings& settings)
    : seed(static_cast<std::uint64_t>(settings.get(kSeed))),
      checks_links(settings.get(kCheckLinks)),
      link(link_config_in(settings)),
      topology(Topology::from(settings)) {
  link.framing.has_global_packets = link.framing.has_global_packets || topology.subnet_count > 1;
  configure_devices(settings, *this);
  configure_routers(settings, *this);
  for (const std::string& name : PlanAmendments::names()) {
    PlanAmendments::find(name)(settings, *this);
    needs_one_thread = needs_one_thread || !PlanAmendments::is_thread_safe(name);
  }
  check_models_of_subnets(settings, *this);
  plan_pkeys(settings, *this);
  choose_host_ports(settings, *this);
  fit_to_round_trip(settings, *this);
  for (const Fault& fault : faults) {
    Cable cable = topology.link(fault.place).cable;
    cable.may_slow = cable.may_slow || fault.kind == Fault::Kind::kLinkDegrade;
    topology.set_cable(fault.place, cable);
  }
  review_buffers(settings, *this);
  choose_route_engine(settings, *this);
  try {
    routes = routes_without({});
  } catch (const ValueError& error) {
    throw settings.error("fabric.topology", error);
  }
  review_topology(*this);
}

std::vector<RouteTable> FabricPlan::routes_without(const DownLinks& down) const {
  if (topology.switch_count() == 0) return {};
  std::vector<RouteTable> tables =
      route_engine.make({topology, down, any_routing_policy(&RoutingTraits::uses_fixed_ports)});
  for (NodeId index = 0; index < tables.size(); ++index) {
    if (!switch_config(topology.host_count() + index).routing.traits.uses_fixed_ports)
      tables[index].fixed_port = {};
    if (const auto& rule_of = topology.lane_scheme.rule_of)
      tables[index].lane_rule = rule_of(topology, topology.host_count() + index);
  }
  reroute_multicast_groups(*this, down, tables);
  return tables;
}

bool FabricPlan::any_routing_policy(bool RoutingTraits::*trait) const {
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
    if (switch_config(node).routing.traits.*trait) return true;
  }
  return false;
}

const PlannedModel& FabricPlan::model_of(NodeId node) const {
  if (const auto replaced = replaced_models.find(node); replaced != replaced_models.end())
    return replaced->second;
  return (topology.is_host(node) ? host_models : switch_models)[kind_of[node]];
}

Names FabricPlan::own_sources() const {
  Names names;
  for (const PlannedModel& model : host_models) {
    if (!model.own_source.empty()) names.push_back(model.own_source);
  }
  return names;
}

void FabricPlan::replace_device(NodeId node, DeviceFactory make) {
  replaced_models.try_emplace(node, model_of(node)).first->second.make = std::move(make);
  kernel_nodes.insert(node);
}

void FabricPlan::keep_in_order(NodeId node) {
  kernel_nodes.insert(node);
  if (!topology.is_host(node)) ordered_switches.insert(node);
}

bool FabricPlan::has_processes() const {
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    if (model_of(node).has_processes) return true;
  }
  return std::any_of(elements.begin(), elements.end(),
                     [](const PlannedElement& element) { return element.has_processes; });
}

bool FabricPlan::is_thread_safe(NodeId node) const {
  const std::vector<Topology::Link>& ports = topology.node(node).ports;
  return !needs_one_thread && model_of(node).is_thread_safe &&
         std::all_of(ports.begin(), ports.end(), [this](const Topology::Link& port) {
           return link.layer_of(port.cable).is_thread_safe;
         });
}

void FabricPlan::give_own_kind(NodeId node, SwitchConfig config, const PlannedModel& model) {
  const std::uint16_t kind =
      std::exchange(kind_of[node], static_cast<std::uint16_t>(switch_configs.size()));
  overrides_of_kind.push_back(overrides_of_kind[kind]);
  switch_configs.push_back(std::move(config));
  hca_configs.push_back(hca_configs[kind]);
  switch_models.push_back(model);
  host_models.push_back(model);
}

PortConfig FabricPlan::port_config(PortRef end) const {
  const Topology::Link& port = topology.link(end);
  const auto end_at = [&](NodeId id) {
    const PlannedModel& model = model_of(id);
    if (model.follows_config)
      return topology.is_host(id) ? hca_config(id).link_end(port.cable.rate)
                                  : switch_config(id).link_end(port.cable.rate);
    LinkEnd own = model.link_end;
    own.is_host = topology.is_host(id);
    return own;
  };
  PortConfig config{port.cable, end_at(end.node), end_at(port.peer)};
  if (link.has_credits) size_lane_buffers(*this, end, config);
  if (slow_ports.empty()) return config;
  if (const auto slow = slow_ports.find(end); slow != slow_ports.end())
    config.near = config.near.slowed_to(slow->second);
  if (const auto slow = slow_ports.find(topology.far_end(end)); slow != slow_ports.end())
    config.far = config.far.slowed_to(slow->second);
  return config;
}

std::vector<PortConfig> FabricPlan::ports_of(NodeId node) const {
  std::vector<PortConfig> ports;
  ports.reserve(topology.node(node).ports.size());
  for (PortId id = 0; id < topology.port_count(node); ++id)
    ports.push_back(port_config({node, id}));
  return ports;
}

Picoseconds FabricPlan::switch_latency_ps(NodeId node) const {
  return model_of(node).follows_config ? switch_config(node).pipeline.latency_ps()
                                       : model_of(node).min_latency_ps;
}

Picoseconds FabricPlan::switch_lookahead_ps() const {
  Picoseconds min_ps = kSecond;
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
    for (const PortConfig& port : ports_of(node))
      min_ps = std::min({min_ps, port.latency_in_ps(), port.latency_out_ps()});
  }
  return min_ps;
}

}  // namespace weft
