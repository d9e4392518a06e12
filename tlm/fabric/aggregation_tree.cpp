#include <algorithm>
#include <tuple>

#include <weft/fabric/aggregation_tree.hpp>

namespace weft {

TreePlanner::TreePlanner(const Topology& topology, std::vector<std::int64_t> room)
    : topology_(topology), room_(std::move(room)), trees_through_(room_.size()) {}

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

  SwitchGraph graph = switch_graph(topology_, down);
  for (std::vector<Neighbour>& neighbours : graph) {
    neighbours.erase(std::remove_if(neighbours.begin(), neighbours.end(),
                                    [&](const Neighbour& next) { return !has_room(next.index); }),
                     neighbours.end());
  }
  const std::optional<SwitchIndex> root = choose_root(graph, edges);
  if (!root) return std::nullopt;

  const Ways ways(graph, {*root});
  for (auto index = ways.order.rbegin(); *index != *root; ++index) {
    const NodeId node = node_of(*index);
    if (tree.branches.count(node) == 0) continue;
    const auto cost = [&](const Neighbour& next) {
      const auto used = trees_up_.find({node, next.port});
      return std::tuple(!ways.leads(*index, next), tree.branches.count(node_of(next.index)) == 0,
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

std::optional<SwitchIndex> TreePlanner::choose_root(const SwitchGraph& graph,
                                                    const std::vector<SwitchIndex>& edges) const {
  constexpr int kOutOfReach = std::numeric_limits<int>::max();
  std::vector<int> depths(graph.size());
  for (const SwitchIndex edge : edges) {
    if (!has_room(edge)) return std::nullopt;
    const Ways ways(graph, {edge});
    for (SwitchIndex index = 0; index < graph.size(); ++index) {
      const int distance = ways.distance[index];
      depths[index] =
          std::max(depths[index], distance == Ways::kUnreached ? kOutOfReach : distance);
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
