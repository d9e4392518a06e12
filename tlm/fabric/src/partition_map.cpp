#include <algorithm>

#include <weft/fabric/partition_map.hpp>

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

}  // namespace

/// Hosts go in equal blocks, each with its own switches, and the other switches are dealt out.
PartitionMap::PartitionMap(const FabricPlan& plan, PartitionId count, bool spreads_hosts)
    : spreads_hosts_(spreads_hosts && count > 1),
      lookahead_ps_(lookahead_of(plan)),
      of_node_(plan.topology.node_count()),
      hosts_(count) {
  if (count > 1 && lookahead_ps_ == 0)
    throw ValueError("a link has no latency, so no partition could run ahead of another",
                     "give every link a delay, or use one partition");
  const Topology& topology = plan.topology;
  const std::int64_t servers = divide_up(topology.host_count(), topology.servers.gpus);
  for (HostId host = 0; host < topology.host_count(); ++host) {
    const std::int64_t server = host / topology.servers.gpus;
    of_node_[host] = static_cast<PartitionId>(spreads_hosts_ ? server * count / servers : 0);
    if (HostRange& range = hosts_[of(host)]; range.count++ == 0) range.first = host;
  }
  std::size_t dealt = 0;
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
    const auto& links = topology.node(node).ports;
    const auto to_host = std::find_if(links.begin(), links.end(), [&](const Topology::Link& link) {
      return topology.is_host(link.peer);
    });
    of_node_[node] = spreads_hosts_ && to_host != links.end()
                         ? of(to_host->peer)
                         : static_cast<PartitionId>(++dealt % count);
  }
}

}  // namespace weft
