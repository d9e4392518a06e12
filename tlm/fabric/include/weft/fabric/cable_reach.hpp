#pragma once

#include <vector>

#include <weft/fabric/topology.hpp>

namespace weft {

/// For any two nodes, the longest cable that a path between them cannot avoid.
class CableReach {
 public:
  explicit CableReach(const Topology& topology);

  /// That cable's delay; or the fabric's longest, if no path joins them.
  Picoseconds between(NodeId one, NodeId other) const;
  /// A node that stands for all those that cables of less than this delay join to `node`.
  NodeId island_of(NodeId node, Picoseconds delay_ps) const;
  /// The delays at which islands merge, in rising order.
  const std::vector<Picoseconds>& steps_ps() const { return steps_ps_; }

 private:
  /// The forest of Kruskal's algorithm, in which delays rise towards each root.
  struct Tie {
    NodeId parent;
    Picoseconds delay_ps = kNever;
  };

  std::vector<Tie> ties_;
  std::vector<Picoseconds> steps_ps_;
};

}  // namespace weft
