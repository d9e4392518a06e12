#include <algorithm>
#include <numeric>

#include <weft/fabric/switch_graph.hpp>

namespace weft {
namespace {

/// One global link and two local ones cost less than two global ones, so that a dragonfly's
/// shortest ways cross between groups once.
constexpr int kGlobalCost = 3;

std::vector<SwitchIndex> sorted_by(const std::vector<int>& keys) {
  std::vector<SwitchIndex> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](SwitchIndex a, SwitchIndex b) { return keys[a] < keys[b]; });
  return order;
}

}  // namespace

SwitchGraph switch_graph(const Topology& topology, const DownLinks& down) {
  SwitchGraph graph(topology.switch_count());
  for (SwitchIndex index = 0; index < graph.size(); ++index) {
    PortRef end{topology.host_count() + index, 0};
    for (const Topology::Link& link : topology.node(end.node).ports) {
      if (!topology.is_host(link.peer) && down.count(end) == 0) {
        graph[index].push_back({link.peer - topology.host_count(), end.port, link.peer_port,
                                topology.is_global(end) ? kGlobalCost : 1});
      }
      ++end.port;
    }
  }
  return graph;
}

Ways::Ways(const SwitchGraph& graph, const std::vector<SwitchIndex>& roots)
    : distance(graph.size(), kUnreached) {
  std::vector<std::vector<SwitchIndex>> by_distance{roots};
  for (const SwitchIndex root : roots) distance[root] = 0;
  for (std::size_t reach = 0; reach < by_distance.size(); ++reach) {
    for (const SwitchIndex index : std::vector(std::move(by_distance[reach]))) {
      if (distance[index] != static_cast<int>(reach)) continue;  // a cheaper way was found since
      order.push_back(index);
      for (const Neighbour& next : graph[index]) {
        const int through = distance[index] + next.cost;
        if (distance[next.index] != kUnreached && distance[next.index] <= through) continue;
        distance[next.index] = through;
        by_distance.resize(std::max<std::size_t>(by_distance.size(), through + 1));
        by_distance[through].push_back(next.index);
      }
    }
  }
}

Ways::Ways(const SwitchGraph& graph, SwitchIndex root, const std::vector<int>& ranks)
    : distance(graph.size(), kUnreached), ranks_(&ranks), goes_down_(graph.size()) {
  const auto relax = [&](SwitchIndex index, bool downwards) {
    for (const Neighbour& next : graph[index]) {
      if ((ranks[next.index] > ranks[index]) != downwards || distance[next.index] == kUnreached)
        continue;
      const int through = distance[next.index] + next.cost;
      distance[index] =
          distance[index] == kUnreached ? through : std::min(distance[index], through);
    }
  };
  const std::vector<SwitchIndex> by_rank = sorted_by(ranks);
  distance[root] = 0;
  for (auto index = by_rank.rbegin(); index != by_rank.rend(); ++index) {
    relax(*index, true);
    goes_down_[*index] = distance[*index] != kUnreached;
  }
  for (const SwitchIndex index : by_rank) {
    if (!goes_down_[index]) relax(index, false);
  }
  for (const SwitchIndex index : sorted_by(distance)) {
    if (distance[index] != kUnreached) order.push_back(index);
  }
}

/// The root is a lowest switch: in a tree, all the top ones then rank just below it and stay
/// usable, where under a top one the others would rank last and carry nothing.
std::vector<int> rank_switches(const SwitchGraph& graph, const std::vector<int>& tiers) {
  std::vector<int> ranks(graph.size(), Ways::kUnreached);
  int next_rank = 0;
  for (const SwitchIndex root : sorted_by(tiers)) {
    if (ranks[root] != Ways::kUnreached) continue;
    const Ways ways(graph, {root});
    for (const SwitchIndex index : ways.order) ranks[index] = next_rank++;
  }
  return ranks;
}

}  // namespace weft
