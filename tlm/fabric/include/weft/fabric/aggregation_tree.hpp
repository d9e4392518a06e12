#pragma once

#include <map>
#include <optional>

#include <weft/fabric/fabric_plan.hpp>

namespace weft {

/// The switches of an aggregation tree, and the links between them.
struct AggregationTree {
  /// One switch's ports in the tree. The root has no parent.
  struct Branch {
    std::vector<PortId> children;  ///< in ascending order
    std::optional<PortId> parent;
  };

  std::map<NodeId, Branch> branches;
};

/// Lays aggregation trees over a topology, and counts the trees that use each switch and link.
class TreePlanner {
 public:
  /// The plan must outlive the planner.
  explicit TreePlanner(const FabricPlan& plan);
  /// Makes a planner for trees that use no resources in a switch, such as multicast trees. The
  /// topology must outlive the planner.
  explicit TreePlanner(const Topology& topology);

  /// Allocates a tree for every group of hosts, or allocates nothing if some group cannot have one.
  /// Each tree has the minimum depth, and uses only working links and switches with room. Among
  /// equal paths, it prefers a switch that is already in the tree, and then the least used link.
  std::optional<std::vector<AggregationTree>> take_all(
      const std::vector<std::vector<HostId>>& groups, const DownLinks& down);

  /// Returns full switches, at least one of which must gain room before all these groups can have
  /// trees. The set is empty if the groups only compete with each other.
  std::set<SwitchIndex> blockers_of(const std::vector<std::vector<HostId>>& groups,
                                    const DownLinks& down) const;
  bool has_room(SwitchIndex index) const { return trees_through_[index] < room_[index]; }

  void release(const AggregationTree& tree) { count(tree, -1); }

 private:
  std::optional<AggregationTree> take(const std::vector<HostId>& hosts, const DownLinks& down);
  std::optional<SwitchIndex> choose_root(const SwitchGraph& graph,
                                         const std::vector<SwitchIndex>& edges) const;
  void count(const AggregationTree& tree, int change);
  SwitchGraph graph_with_room(const DownLinks& down) const;
  NodeId node_of(SwitchIndex index) const { return topology_.host_count() + index; }

  const Topology& topology_;
  std::vector<std::int64_t> room_;
  std::vector<std::int64_t> trees_through_;
  std::map<PortRef, int> trees_up_;
};

}  // namespace weft
