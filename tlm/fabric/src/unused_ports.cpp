#include <algorithm>
#include <utility>

#include <weft/fabric/detail/unused_ports.hpp>

namespace weft {
namespace {

/// Returns whether some route uses each port, indexed by switch and then by port.
std::vector<std::vector<bool>> find_used_ports(const Topology& topology,
                                               const std::vector<RouteTable>& routes) {
  const HostId hosts = topology.host_count();
  std::vector<std::vector<bool>> used;
  std::vector<NodeId> edges;
  for (NodeId node = hosts; node < topology.node_count(); ++node) {
    used.emplace_back(topology.node(node).ports.size());
    if (routes[node - hosts].has_hosts()) edges.push_back(node);
  }
  std::vector<HostId> last_destination(routes.size(), hosts);
  for (HostId host = 0; host < hosts; ++host) {
    for (std::vector<NodeId> frontier = edges; !frontier.empty();) {
      const NodeId node = frontier.back();
      frontier.pop_back();
      if (std::exchange(last_destination[node - hosts], host) == host) continue;
      const RouteTable& table = routes[node - hosts];
      if (table.own_hosts.count(host) != 0) continue;
      for (const PortId port : table.group_to(host)) {
        if (!table.fixed_port.empty() && port != table.fixed_port[host]) continue;
        used[node - hosts][port] = true;
        frontier.push_back(topology.link({node, port}).peer);
      }
    }
  }
  return used;
}

}  // namespace

UnusedPorts::UnusedPorts(const Topology& topology, const std::vector<RouteTable>& routes) {
  const std::vector<std::vector<bool>> used = find_used_ports(topology, routes);
  for (std::size_t index = 0; index < used.size(); ++index) {
    for (PortRef end{topology.host_count() + static_cast<NodeId>(index), 0};
         end.port < used[index].size(); ++end.port) {
      if (topology.is_host(topology.link(end).peer)) continue;
      ++between_switches;
      if (!used[index][end.port] && count++ == 0) first = end;
    }
    const bool is_crossed = std::count(used[index].begin(), used[index].end(), true) > 0;
    idle_switches += !is_crossed && !routes[index].has_hosts() ? 1 : 0;
  }
}

}  // namespace weft
