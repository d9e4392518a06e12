#pragma once

#include <vector>

#include <weft/fabric/fabric_plan.hpp>
#include <weft/sim/partitions.hpp>

namespace weft {

/// Hosts with consecutive numbers.
struct HostRange {
  HostId first = 0;
  HostId count = 0;
};

/// Which partition each device of a plan is in. A server is never cut, since NVLink has no cable.
class PartitionMap {
 public:
  /// Unless it `spreads_hosts`, they are all in partition 0. Throws ValueError if the fabric cannot
  /// be cut.
  explicit PartitionMap(const FabricPlan& plan, PartitionId count = 1, bool spreads_hosts = false);

  PartitionId count() const { return static_cast<PartitionId>(hosts_.size()); }
  bool spreads_hosts() const { return spreads_hosts_; }
  PartitionId of(NodeId node) const { return of_node_[node]; }
  HostRange hosts_in(PartitionId partition) const { return hosts_[partition]; }

  /// The least time that a frame takes on any link.
  Picoseconds lookahead_ps() const { return lookahead_ps_; }
  /// What it takes to ask something of another device without packets, as to open a queue pair
  /// there. No packet is sooner, and it is the same however the fabric is cut.
  Picoseconds control_latency_ps() const { return std::max<Picoseconds>(1, lookahead_ps_); }

 private:
  bool spreads_hosts_;
  Picoseconds lookahead_ps_;
  std::vector<PartitionId> of_node_;
  std::vector<HostRange> hosts_;
};

}  // namespace weft
