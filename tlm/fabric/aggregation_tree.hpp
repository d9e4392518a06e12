#pragma once

#include <map>
#include <optional>

#include <weft/fabric/switch_graph.hpp>

namespace weft {

/// The switches of an aggregation tree, and the links between them.
struct AggregationTree {
  struct Branch {
    std::vector<PortId> children;  ///< in order of port
    std::optional<PortId> parent;
  };

  std::map<NodeId, Branch> branches;
};

/// Lays trees over a topology, and keeps count of those that are in use.
class TreePlanner {
 public:
  /// `room` is how many trees each switch can hold. The topology must outlive the planner.
  TreePlanner(const Topology& topology, std::vector<std::int64_t> room);

  /// A shallowest tree that joins the hosts through working links and switches with room. Among
  /// equal ways it takes a switch that the tree already has, and then the least used.
  std::optional<AggregationTree> take(const std::vector<HostId>& hosts, const DownLinks& down);

  void release(const AggregationTree& tree) { count(tree, -1); }

 private:
  std::optional<SwitchIndex> choose_root(const SwitchGraph& graph,
                                         const std::vector<SwitchIndex>& edges) const;
  void count(const AggregationTree& tree, int change);
  bool has_room(SwitchIndex index) const { return trees_through_[index] < room_[index]; }
  NodeId node_of(SwitchIndex index) const { return topology_.host_count() + index; }

  const Topology& topology_;
  std::vector<std::int64_t> room_;
  std::vector<std::int64_t> trees_through_;
  std::map<PortRef, int> trees_up_;
};

}  // namespace weft
