#include <algorithm>

#include <weft/fabric/partition_map.hpp>

#include "clusters.hpp"

namespace weft {
namespace {

Picoseconds lookahead_of(const FabricPlan& plan) {
  Picoseconds min_ps = plan.switch_lookahead_ps();
  for (PortRef end; end.node < plan.topology.host_count(); ++end.node) {
    for (end.port = 0; end.port < plan.topology.node(end.node).ports.size(); ++end.port) {
      if (plan.topology.is_host(plan.topology.link(end).peer))
        min_ps = std::min(min_ps, plan.port_config(end).latency_out_ps());
    }
  }
  return min_ps;
}

/// Cutting only at longer cables gives longer windows. Such a cut is preferred if it multiplies the
/// busiest thread's load by no more than this.
constexpr double kTolerableImbalance = 1.1;

/// True if a device needs all the hosts in one partition. A user's module may act between any two
/// events. RTL that sends by itself opens queue pairs on other hosts. Hosts also call the switches'
/// routing policies to predict their flows' paths.
bool ties_hosts_together(const FabricPlan& plan, NodeId node, bool has_threads) {
  if (!plan.topology.is_host(node))
    return has_threads && !RoutingPolicies::is_thread_safe(plan.switch_config(node).routing.policy);
  const PlannedModel& model = plan.model_of(node);
  return model.has_processes || !model.own_source.empty() || (has_threads && !model.is_thread_safe);
}

std::vector<NodeId> pinned_nodes(const FabricPlan& plan, bool has_threads, bool spreads_hosts) {
  std::vector<NodeId> pinned(plan.kernel_nodes.begin(), plan.kernel_nodes.end());
  for (NodeId node = 0; node < plan.topology.node_count(); ++node) {
    if (plan.model_of(node).has_processes || (has_threads && !plan.is_thread_safe(node)) ||
        (plan.topology.is_host(node) && !spreads_hosts))
      pinned.push_back(node);
  }
  for (const PlannedElement& element : plan.elements) {
    if (element.has_processes || (has_threads && !element.is_thread_safe))
      pinned.insert(pinned.end(), {element.end.node, plan.topology.link(element.end).peer});
  }
  return pinned;
}

Clusters with_islands(Clusters clusters, const Topology& topology, const CableReach& reach,
                      Picoseconds delay_ps) {
  for (NodeId node = 0; node < topology.node_count(); ++node)
    clusters.join(node, reach.island_of(node, delay_ps));
  return clusters;
}

}  // namespace

bool devices_let_hosts_spread(const FabricPlan& plan, bool has_threads) {
  for (NodeId node = 0; node < plan.topology.node_count(); ++node) {
    if (ties_hosts_together(plan, node, has_threads)) return false;
  }
  return true;
}

PartitionMap::PartitionMap(const FabricPlan& plan, const CutRequest& request)
    : lookahead_ps_(lookahead_of(plan)),
      window_ps_(lookahead_ps_),
      reach_(plan.topology),
      of_node_(plan.topology.node_count()),
      hosts_(1) {
  if (request.count > 1) why_uncut_ = request.obstacle;
  if (request.count > 1 && request.obstacle.empty()) cut(plan, request);
  places_.reserve(plan.topology.host_count());
  for (HostId host = 0; host < plan.topology.host_count(); ++host) {
    places_.push_back(static_cast<HostId>(hosts_[of(host)].size()));
    hosts_[of(host)].push_back(host);
  }
}

void PartitionMap::cut(const FabricPlan& plan, const CutRequest& request) {
  const Topology& topology = plan.topology;
  const bool spreads_hosts =
      request.may_spread_hosts && devices_let_hosts_spread(plan, request.threads > 1);
  const DeviceLoads loads(topology, request.host_loads);
  Clusters finest(topology, loads, pinned_nodes(plan, request.threads > 1, spreads_hosts));
  for (HostId host = 0; host < topology.host_count(); ++host)
    finest.join(host, host - host % topology.servers.gpus);
  if (finest.count() == 1) {
    why_uncut_ = "all of its devices have to stay on the kernel's thread";
    return;
  }

  // Orders to reduction engines, and signals between host programs, arrive within the lookahead. So
  // a longer window is possible only if there are neither.
  std::optional<Clusters> chosen;
  if (lookahead_ps_ > 0) chosen.emplace(finest);
  const int ways = request.threads > 1 ? request.threads : request.count;
  for (const Picoseconds delay_ps : reach_.steps_ps()) {
    if (!spreads_hosts || request.has_signals || delay_ps <= 2 * window_ps_) continue;
    const Clusters coarser = with_islands(finest, topology, reach_, delay_ps);
    if (coarser.count() == 1 ||
        (chosen && coarser.busiest_load(ways) > kTolerableImbalance * finest.busiest_load(ways)))
      break;
    chosen.emplace(coarser);
    window_ps_ = lookahead_ps_ > 0 ? delay_ps - delay_ps % lookahead_ps_ : delay_ps;
  }
  if (!chosen) {
    why_uncut_ = "a link has no latency, so no partition could run ahead of another";
    return;
  }
  chosen->join_hosts_to_switches(loads.total / request.count);
  of_node_ = chosen->assign(request.count, plan.has_processes());
  hosts_.resize(request.count);
  spreads_hosts_ = spreads_hosts;
}

}  // namespace weft
