#pragma once

#include <vector>

#include <weft/fabric/topology.hpp>

namespace weft {

/// Finds, for any two nodes, the longest cable that no path between them can avoid.
class CableReach {
 public:
  explicit CableReach(const Topology& topology);

  /// Returns the delay of that cable. If no path joins the nodes, returns the last of `steps_ps`.
  Picoseconds between(NodeId one, NodeId other) const;
  /// Returns the representative of a node's island. An island is a set of nodes that are joined by
  /// cables with less than this delay.
  NodeId island_of(NodeId node, Picoseconds delay_ps) const;
  /// Returns the delays at which islands merge, in ascending order.
  const std::vector<Picoseconds>& steps_ps() const { return steps_ps_; }

 private:
  /// A node's entry in the union-find forest of Kruskal's algorithm. Delays rise towards each root.
  struct ForestNode {
    NodeId parent;
    Picoseconds delay_ps = kNever;
  };

  std::vector<ForestNode> forest_;
  std::vector<Picoseconds> steps_ps_;
};

}  // namespace weft
