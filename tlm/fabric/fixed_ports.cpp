#include <algorithm>
#include <limits>
#include <optional>
#include <tuple>
#include <utility>

#include <weft/fabric/fixed_ports.hpp>

namespace weft {

FixedPortChooser::FixedPortChooser(const SwitchGraph& graph, std::vector<int> tiers)
    : graph_(graph), tiers_(std::move(tiers)), nodes_(graph.size()) {
  for (SwitchIndex index = 0; index < graph.size(); ++index) {
    for (const Neighbour& next : graph[index]) nodes_[index].links.push_back({index, next.port});
  }
}

/// A switch that can meet the trunk above its foot hears so from the next one on the way, so that
/// the many that cannot need not look at each of their links for each host.
void FixedPortChooser::route(const std::vector<HostId>& hosts, const Ways& from_edge,
                             std::vector<RouteTable>& tables) {
  find_ways(from_edge);
  for (const HostId host : hosts) {
    lay_trunk(host, from_edge, tables);
    for (const SwitchIndex index : from_edge.order) {
      Node& node = nodes_[index];
      if (!std::exchange(node.is_on_trunk, false)) {
        Link& way = node.best != nullptr ? *node.best : least_used_spare(node);
        ++(node.best != nullptr ? way.branches : way.spares);
        tables[index].fixed_port[host] = way.port;
      }
      node.best = nullptr;
      const int joins_at = std::exchange(node.joins_at, 0);
      if (joins_at == 0) continue;
      for (Link* feeder : node.feeders) offer(*feeder, joins_at);
    }
  }
}

void FixedPortChooser::find_ways(const Ways& from_edge) {
  for (Node& node : nodes_) {
    node.ways.clear();
    node.feeders.clear();
  }
  for (const SwitchIndex index : from_edge.order) {
    Node& node = nodes_[index];
    node.least_spares = std::numeric_limits<int>::max();
    node.next_spare = 0;
    for (std::size_t i = 0; i < node.links.size(); ++i) {
      if (!from_edge.leads(index, graph_[index][i])) continue;
      node.ways.push_back(&node.links[i]);
      node.least_spares = std::min(node.least_spares, node.links[i].spares);
      nodes_[graph_[index][i].index].feeders.push_back(&node.links[i]);
    }
  }
}

void FixedPortChooser::lay_trunk(HostId host, const Ways& from_edge,
                                 std::vector<RouteTable>& tables) {
  for (SwitchIndex index = from_edge.order.front();;) {
    Node& node = nodes_[index];
    node.is_on_trunk = true;
    node.joins_at = from_edge.distance[index];
    const auto use = [&](std::size_t i) {
      return std::pair(node.links[i].trunks, nodes_[graph_[index][i].index].trunks);
    };
    std::optional<std::size_t> best;
    for (std::size_t i = 0; i < node.links.size(); ++i) {
      const Neighbour& next = graph_[index][i];
      const bool climbs = tiers_[next.index] > tiers_[index] &&
                          from_edge.leads(next.index, {index, 0, 0, next.cost});
      if (climbs && (!best || use(i) < use(*best))) best = i;
    }
    if (!best) return;
    const Neighbour& above = graph_[index][*best];
    ++node.links[*best].trunks;
    ++nodes_[above.index].trunks;
    tables[above.index].fixed_port[host] = above.peer_port;
    index = above.index;
  }
}

void FixedPortChooser::offer(Link& feeder, int joins_at) {
  Node& node = nodes_[feeder.from];
  if (node.is_on_trunk) return;
  if (node.best == nullptr || std::tuple(-joins_at, feeder.branches, &feeder) <
                                  std::tuple(-node.joins_at, node.best->branches, node.best)) {
    node.best = &feeder;
    node.joins_at = joins_at;
  }
}

FixedPortChooser::Link& FixedPortChooser::least_used_spare(Node& node) {
  for (;; ++node.next_spare) {
    if (node.next_spare == node.ways.size()) {
      node.next_spare = 0;
      ++node.least_spares;
    }
    if (Link& way = *node.ways[node.next_spare]; way.spares == node.least_spares) return way;
  }
}

}  // namespace weft
