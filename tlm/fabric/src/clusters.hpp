#pragma once

#include <vector>

#include <weft/fabric/partition_map.hpp>

#include "device_loads.hpp"

namespace weft {

/// Nodes that are to stay in one partition, and the dealing of those clusters among partitions.
class Clusters {
 public:
  /// Each node starts alone, but for `pinned`, which will be in partition 0.
  Clusters(const Topology& topology, const DeviceLoads& loads, const std::vector<NodeId>& pinned);

  void join(NodeId one, NodeId other);
  /// Joins each switch with its hosts, unless that would pass `max_load`.
  void join_hosts_to_switches(double max_load);

  std::size_t count() const { return count_; }
  /// The load of the busiest of some threads, if the clusters are shared among them with care.
  double busiest_load(int threads) const;

  /// Gives each node its partition. Hosts stay near their neighbours by number, and a switch goes
  /// where most of its links lead, as far as there is room. With `sets_pinned_apart`, partition 0
  /// gets nothing else.
  std::vector<PartitionId> deal(PartitionId partitions, bool sets_pinned_apart);

 private:
  struct Dealing;

  /// Each cluster is known by its lowest node.
  NodeId find(NodeId node);
  void deal_edge(Dealing& dealing, PartitionId first);
  PartitionId best_home(const Dealing& dealing, NodeId node, PartitionId first);

  const Topology& topology_;
  const DeviceLoads& devices_;
  std::vector<NodeId> parents_;
  std::vector<double> loads_;  ///< of a cluster, at the node by which it is known; otherwise 0
  std::size_t count_;
  std::optional<NodeId> pinned_;
};

}  // namespace weft
