#include <algorithm>
#include <tuple>

#include <weft/fabric/aggregation_tree.hpp>

namespace weft {

TreePlanner::TreePlanner(const FabricPlan& plan)
    : topology_(plan.topology), trees_through_(topology_.switch_count()) {
  for (NodeId node = topology_.host_count(); node < topology_.node_count(); ++node)
    room_.push_back(plan.switch_config(node).reduction.trees.value_or(kNever));
}

TreePlanner::TreePlanner(const Topology& topology)
    : topology_(topology),
      room_(topology.switch_count(), kUnlimited),
      trees_through_(topology.switch_count()) {}

std::optional<std::vector<AggregationTree>> TreePlanner::take_all(
    const std::vector<std::vector<HostId>>& groups, const DownLinks& down) {
  std::vector<AggregationTree> trees;
  for (const std::vector<HostId>& group : groups) {
    std::optional<AggregationTree> tree = take(group, down);
    if (!tree) {
      for (const AggregationTree& taken : trees) release(taken);
      return std::nullopt;
    }
    trees.push_back(std::move(*tree));
  }
  return trees;
}

std::optional<AggregationTree> TreePlanner::take(const std::vector<HostId>& hosts,
                                                 const DownLinks& down) {
  AggregationTree tree;
  for (const HostId host : hosts) {
    const PortRef far = topology_.far_end({host, 0});
    if (topology_.is_host(far.node) || down.count(far) != 0) return std::nullopt;
    tree.branches[far.node].children.push_back(far.port);
  }
  std::vector<SwitchIndex> edges;
  for (const auto& entry : tree.branches) edges.push_back(entry.first - topology_.host_count());

  const SwitchGraph graph = graph_with_room(down);
  const std::optional<SwitchIndex> root = choose_root(graph, edges);
  if (!root) return std::nullopt;

  const PathsToRoots paths(graph, {*root});
  for (auto index = paths.order.rbegin(); *index != *root; ++index) {
    const NodeId node = node_of(*index);
    if (tree.branches.count(node) == 0) continue;
    const auto cost = [&](const Neighbour& next) {
      const auto used = trees_up_.find({node, next.port});
      return std::tuple(!paths.leads(*index, next), tree.branches.count(node_of(next.index)) == 0,
                        used == trees_up_.end() ? 0 : used->second, trees_through_[next.index]);
    };
    const Neighbour& parent = *std::min_element(
        graph[*index].begin(), graph[*index].end(),
        [&](const Neighbour& a, const Neighbour& b) { return cost(a) < cost(b); });
    tree.branches[node].parent = parent.port;
    tree.branches[node_of(parent.index)].children.push_back(parent.peer_port);
  }
  for (auto& [node, branch] : tree.branches)
    std::sort(branch.children.begin(), branch.children.end());
  count(tree, 1);
  return tree;
}

SwitchGraph TreePlanner::graph_with_room(const DownLinks& down) const {
  SwitchGraph graph = switch_graph(topology_, down);
  for (std::vector<Neighbour>& neighbours : graph) {
    neighbours.erase(std::remove_if(neighbours.begin(), neighbours.end(),
                                    [&](const Neighbour& next) { return !has_room(next.index); }),
                     neighbours.end());
  }
  return graph;
}

std::set<SwitchIndex> TreePlanner::blockers_of(const std::vector<std::vector<HostId>>& groups,
                                               const DownLinks& down) const {
  const auto edge_of = [&](HostId host) {
    return topology_.link({host, 0}).peer - topology_.host_count();
  };
  for (const std::vector<HostId>& hosts : groups) {
    for (const HostId host : hosts) {
      if (!has_room(edge_of(host))) return {edge_of(host)};
    }
    const PathsToRoots paths(graph_with_room(down), {edge_of(hosts.front())});
    const auto is_cut_off = [&](HostId host) {
      return paths.distance[edge_of(host)] == PathsToRoots::kUnreached;
    };
    if (std::none_of(hosts.begin(), hosts.end(), is_cut_off)) continue;
    std::set<SwitchIndex> border;
    const SwitchGraph graph = switch_graph(topology_, down);
    for (const SwitchIndex index : paths.order) {
      for (const Neighbour& next : graph[index]) {
        if (!has_room(next.index)) border.insert(next.index);
      }
    }
    return border;
  }
  return {};
}

std::optional<SwitchIndex> TreePlanner::choose_root(const SwitchGraph& graph,
                                                    const std::vector<SwitchIndex>& edges) const {
  constexpr int kOutOfReach = std::numeric_limits<int>::max();
  std::vector<int> depths(graph.size());
  // Edge switches with the same neighbours, such as the leaves of a pod, are equally far from every
  // other switch. So it is enough to search from two of them. The second search gives the distance
  // to the first of the two.
  std::map<std::vector<std::pair<SwitchIndex, int>>, int> edges_alike;
  for (const SwitchIndex edge : edges) {
    if (!has_room(edge)) return std::nullopt;
    std::vector<std::pair<SwitchIndex, int>> neighbours;
    for (const Neighbour& next : graph[edge]) neighbours.emplace_back(next.index, next.cost);
    if (++edges_alike[neighbours] > 2) continue;
    const PathsToRoots paths(graph, {edge});
    for (SwitchIndex index = 0; index < graph.size(); ++index) {
      const int distance = paths.distance[index];
      depths[index] =
          std::max(depths[index], distance == PathsToRoots::kUnreached ? kOutOfReach : distance);
    }
  }
  SwitchIndex root = 0;
  for (SwitchIndex index = 1; index < graph.size(); ++index) {
    if (std::tie(depths[index], trees_through_[index]) <
        std::tie(depths[root], trees_through_[root]))
      root = index;
  }
  return depths[root] == kOutOfReach ? std::nullopt : std::optional(root);
}

void TreePlanner::count(const AggregationTree& tree, int change) {
  for (const auto& [node, branch] : tree.branches) {
    trees_through_[node - topology_.host_count()] += change;
    if (branch.parent) trees_up_[{node, *branch.parent}] += change;
  }
}

}  // namespace weft
