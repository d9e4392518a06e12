#include <map>

#include <weft/fabric/cable_reach.hpp>

namespace weft {

CableReach::CableReach(const Topology& topology) {
  std::map<Picoseconds, std::vector<std::pair<NodeId, NodeId>>> links_by_delay;
  forest_.reserve(topology.node_count());
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    forest_.push_back({node});
    for (const Topology::Link& link : topology.node(node).ports) {
      if (link.peer < node) links_by_delay[link.cable.delay_ps].emplace_back(node, link.peer);
    }
  }
  std::vector<NodeId> sizes(forest_.size(), 1);
  for (const auto& [delay_ps, links] : links_by_delay) {
    for (const auto& [one, other] : links) {
      NodeId small = island_of(one, kNever);
      NodeId large = island_of(other, kNever);
      if (small == large) continue;
      if (sizes[small] > sizes[large]) std::swap(small, large);
      forest_[small] = {large, delay_ps};
      sizes[large] += sizes[small];
      if (steps_ps_.empty() || steps_ps_.back() != delay_ps) steps_ps_.push_back(delay_ps);
    }
  }
}

Picoseconds CableReach::between(NodeId one, NodeId other) const {
  Picoseconds delay_ps = 0;
  while (one != other) {
    NodeId& lower = forest_[one].delay_ps < forest_[other].delay_ps ? one : other;
    if (forest_[lower].delay_ps == kNever) return steps_ps_.back();
    delay_ps = forest_[lower].delay_ps;
    lower = forest_[lower].parent;
  }
  return delay_ps;
}

NodeId CableReach::island_of(NodeId node, Picoseconds delay_ps) const {
  while (forest_[node].delay_ps < delay_ps) node = forest_[node].parent;
  return node;
}

}  // namespace weft
