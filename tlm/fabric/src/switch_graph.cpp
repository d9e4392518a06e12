#include <algorithm>

#include <weft/fabric/switch_graph.hpp>

namespace weft {
namespace {

/// One global link plus two local links cost less than two global links. So a dragonfly's shortest
/// paths cross between groups only once.
constexpr int kGlobalCost = 3;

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

PathsToRoots::PathsToRoots(const SwitchGraph& graph, const std::vector<SwitchIndex>& roots)
    : distance(graph.size(), kUnreached) {
  search(graph, roots);
}

PathsToRoots::PathsToRoots(const SwitchGraph& graph, const std::vector<SwitchIndex>& roots,
                           const Ranking& ranking)
    : distance(graph.size(), kUnreached), ranking_(&ranking), goes_down_(graph.size()) {
  search(graph, roots);
}

void PathsToRoots::swap_twins(SwitchIndex one, SwitchIndex other) {
  std::swap(distance[one], distance[other]);
  std::iter_swap(std::find(order.begin(), order.end(), one),
                 std::find(order.begin(), order.end(), other));
}

void PathsToRoots::search(const SwitchGraph& graph, const std::vector<SwitchIndex>& roots) {
  std::vector<std::vector<SwitchIndex>> by_distance{roots};
  for (const SwitchIndex root : roots) distance[root] = 0;
  for (std::size_t reach = 0; reach < by_distance.size(); ++reach) {
    for (const SwitchIndex index : std::vector(std::move(by_distance[reach]))) {
      if (distance[index] != static_cast<int>(reach)) continue;  // a cheaper path was found later
      order.push_back(index);
      if (ranking_ != nullptr) goes_down_[index] = goes_only_down(graph, index);
      for (const Neighbour& next : graph[index]) {
        if (ranking_ != nullptr && !goes_down_[index] && is_down(next.index, index)) continue;
        const int through = distance[index] + next.cost;
        if (distance[next.index] != kUnreached && distance[next.index] <= through) continue;
        distance[next.index] = through;
        by_distance.resize(std::max<std::size_t>(by_distance.size(), through + 1));
        by_distance[through].push_back(next.index);
      }
    }
  }
}

/// If upward and downward paths are equally short, a switch keeps only the downward ones, so that
/// other switches may route down through it. There is one exception. If those downward paths climb
/// the physical tree, no traffic would come down that way, so the switch keeps both kinds.
bool PathsToRoots::goes_only_down(const SwitchGraph& graph, SwitchIndex index) const {
  bool has_way_up = false;
  bool descends = false;
  for (const Neighbour& next : graph[index]) {
    if (!leads(index, next)) continue;
    has_way_up = has_way_up || !is_down(index, next.index);
    descends = descends || (is_down(index, next.index) &&
                            ranking_->tiers[next.index] <= ranking_->tiers[index]);
  }
  return descends || !has_way_up;
}

}  // namespace weft
