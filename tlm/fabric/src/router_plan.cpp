#include "router_plan.hpp"

#include <map>

#include <weft/base/settings.hpp>

namespace weft {
namespace {

const DurationParameter kRouterLatency =
    declare("fabric.router_latency", "100ns",
            "The latency that a router between subnets adds to that of a switch. It is rounded up "
            "to whole cycles of the router's clock.")
        .between("0ns", "1ms")
        .when(fabric_is_infiniband());

}  // namespace

void configure_routers(const Settings& settings, FabricPlan& plan) {
  const std::vector<NodeId> routers = plan.topology.routers();
  if (routers.empty()) {
    if (settings.is_changed("fabric.router_latency"))
      plan.findings.push_back({"warning", "fabric.router_latency",
                               "fabric.router_latency has no effect: no router joins subnets"});
    return;
  }
  for (HcaConfig& config : plan.hca_configs) config.subnets = plan.topology.host_subnets;

  std::map<std::uint16_t, std::uint16_t> router_kinds;
  for (const NodeId router : routers) {
    const auto [kind, is_new] = router_kinds.try_emplace(plan.kind_of[router]);
    if (is_new) {
      SwitchConfig config = plan.switch_config(router);
      config.pipeline.route_cycles +=
          Clock(config.pipeline.clock).edge_at_or_after(settings.get(kRouterLatency));
      config.reduction.trees = 0;
      plan.give_own_kind(router, std::move(config), PlannedModel(plan.model_of(router)));
      kind->second = plan.kind_of[router];
    }
    plan.kind_of[router] = kind->second;
  }
}

void check_models_of_subnets(const Settings& settings, const FabricPlan& plan) {
  const Topology& topology = plan.topology;
  if (topology.subnet_count == 1) return;
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    const bool knows_of_subnets = topology.is_host(node) || topology.node(node).is_router;
    if (!knows_of_subnets || plan.model_of(node).follows_config) continue;
    throw settings.error(settings.is_given("fabric.file") ? "fabric.file" : "fabric.subnets",
                         {"the model of " + topology.node(node).name + " knows of no subnets",
                          "use Weft's own adapters and routers, or one subnet"});
  }
}

}  // namespace weft
