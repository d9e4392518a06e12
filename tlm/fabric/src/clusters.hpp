#pragma once

#include <vector>

#include <weft/fabric/partition_map.hpp>

#include "device_loads.hpp"

namespace weft {

/// Groups the nodes that must stay in one partition into clusters, and assigns the clusters to
/// partitions.
class Clusters {
 public:
  /// Each node starts as its own cluster, except that the `pinned` nodes form one cluster, which
  /// goes in partition 0.
  Clusters(const Topology& topology, const DeviceLoads& loads, const std::vector<NodeId>& pinned);

  void join(NodeId one, NodeId other);
  /// Joins each switch with its hosts, unless the cluster's load would exceed `max_load`.
  void join_hosts_to_switches(double max_load);

  std::size_t count() const { return count_; }
  /// Estimates the load of the busiest thread if the clusters were balanced over this many threads.
  double busiest_load(int threads) const;

  /// Returns the partition of each node. Hosts with consecutive numbers stay together. A switch
  /// goes to the partition that most of its links lead to, if that partition has room. With
  /// `sets_pinned_apart`, partition 0 gets only the pinned nodes.
  std::vector<PartitionId> assign(PartitionId partitions, bool sets_pinned_apart);

 private:
  struct Assignment;

  /// Returns the representative of a node's cluster, which is its lowest node.
  NodeId find(NodeId node);
  void assign_edge(Assignment& assignment, PartitionId first);
  PartitionId best_partition(const Assignment& assignment, NodeId node, PartitionId first);

  const Topology& topology_;
  const DeviceLoads& devices_;
  std::vector<NodeId> parents_;
  std::vector<double> loads_;  ///< a cluster's load at its representative, and otherwise 0
  std::size_t count_;
  std::optional<NodeId> pinned_;
};

}  // namespace weft
