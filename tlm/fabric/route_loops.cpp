#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

#include <weft/fabric/route_loops.hpp>

namespace weft {
namespace {

constexpr int kMostLaneStep = 2;

using Dependencies = std::map<std::uint64_t, std::set<std::uint64_t>>;

class DependencyFinder {
 public:
  DependencyFinder(const Topology& topology, const std::vector<RouteTable>& routes)
      : topology_(topology), routes_(routes) {}

  /// Follows the routes to one host from every switch that has hosts.
  void add_routes_to(HostId host) {
    std::vector<std::pair<NodeId, int>> frontier;
    std::set<std::pair<NodeId, int>> seen;
    for (NodeId node = topology_.host_count(); node < topology_.node_count(); ++node) {
      if (table_of(node).own_edge != RouteTable::kNotAnEdge) frontier.emplace_back(node, 0);
    }
    while (!frontier.empty()) {
      const auto [node, step] = frontier.back();
      frontier.pop_back();
      if (!seen.emplace(node, step).second) continue;
      for (const PortId port : ports_to(node, host)) {
        const NodeId next = topology_.link({node, port}).peer;
        const int next_step =
            std::min(kMostLaneStep, step + (topology_.is_global({node, port}) ? 1 : 0));
        frontier.emplace_back(next, next_step);
        for (const PortId next_port : ports_to(next, host)) {
          dependencies[vertex_of({node, port}, step)].insert(
              vertex_of({next, next_port}, next_step));
        }
      }
    }
  }

  Dependencies dependencies;

 private:
  const RouteTable& table_of(NodeId node) const { return routes_[node - topology_.host_count()]; }

  PortGroup ports_to(NodeId node, HostId host) const {
    const RouteTable& table = table_of(node);
    const PortGroup& group = table.group_to(host);
    return table.fixed_port.empty() || group.size() <= 1 ? group
                                                         : PortGroup{table.fixed_port[host]};
  }

  const Topology& topology_;
  const std::vector<RouteTable>& routes_;
};

}  // namespace

std::vector<std::uint64_t> find_cycle(
    const std::vector<std::uint64_t>& starts,
    const std::function<std::vector<std::uint64_t>(std::uint64_t)>& successors) {
  std::unordered_set<std::uint64_t> entered;
  std::unordered_set<std::uint64_t> finished;
  std::vector<std::uint64_t> path;
  std::vector<std::vector<std::uint64_t>> untried{{starts.rbegin(), starts.rend()}};
  while (!untried.empty()) {
    if (untried.back().empty()) {
      untried.pop_back();
      if (path.empty()) break;
      finished.insert(path.back());
      path.pop_back();
      continue;
    }
    const std::uint64_t vertex = untried.back().back();
    untried.back().pop_back();
    if (finished.count(vertex) != 0) continue;
    if (!entered.insert(vertex).second)
      return {std::find(path.begin(), path.end(), vertex), path.end()};
    path.push_back(vertex);
    untried.push_back(successors(vertex));
  }
  return {};
}

std::vector<PortRef> find_route_loop(const Topology& topology,
                                     const std::vector<RouteTable>& routes) {
  if (routes.empty() || !routes.front().attachments) return {};
  const bool has_fixed_ports = std::any_of(
      routes.begin(), routes.end(), [](const auto& table) { return !table.fixed_port.empty(); });
  DependencyFinder finder(topology, routes);
  std::set<std::uint32_t> edges_done;
  for (HostId host = 0; host < topology.host_count(); ++host) {
    if (edges_done.insert((*routes.front().attachments)[host].edge).second || has_fixed_ports)
      finder.add_routes_to(host);
  }
  std::vector<std::uint64_t> starts;
  for (const auto& entry : finder.dependencies) starts.push_back(entry.first);
  std::vector<PortRef> loop;
  for (const std::uint64_t vertex : find_cycle(starts, [&](std::uint64_t from) {
         return std::vector(finder.dependencies[from].begin(), finder.dependencies[from].end());
       })) {
    loop.push_back(port_of(vertex));
  }
  return loop;
}

std::string describe_cycle(const Topology& topology, const std::vector<PortRef>& cycle) {
  std::string text;
  for (const PortRef end : cycle)
    text += topology.node(end.node).name + " port " + std::to_string(topology.link(end).number) +
            " -> ";
  return text + topology.node(cycle.front().node).name;
}

}  // namespace weft
