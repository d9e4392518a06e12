#pragma once

#include <vector>

#include <weft/fabric/cable_reach.hpp>
#include <weft/fabric/fabric_plan.hpp>
#include <weft/sim/partitions.hpp>

namespace weft {

/// A request to cut a fabric into partitions, with the limits that its traffic imposes.
struct CutRequest {
  PartitionId count = 1;
  /// With more than one thread, the devices that are not thread-safe all go in partition 0.
  int threads = 1;
  /// False keeps all hosts in partition 0.
  bool may_spread_hosts = false;
  /// True if hosts may signal each other within the minimum link latency. No window can then be
  /// longer than that latency.
  bool has_signals = false;
  /// The amount that each host will send and receive, in any unit. Empty if that is not known.
  std::vector<double> host_loads{};
  /// If not empty, a reason why the fabric cannot be cut that the plan itself does not show.
  std::string obstacle{};
};

/// False if some device needs all the hosts to be in one partition.
bool devices_let_hosts_spread(const FabricPlan& plan, bool has_threads);

/// Assigns each device of a plan to a partition. The devices that need the kernel's thread are all
/// in partition 0. A server is never cut, since NVLink has no cable at which to cut it.
class PartitionMap {
 public:
  /// A fabric that cannot be cut gets one partition.
  explicit PartitionMap(const FabricPlan& plan, const CutRequest& request = {});

  PartitionId count() const { return static_cast<PartitionId>(hosts_.size()); }
  /// Explains why there is only one partition, if more were requested.
  const std::string& why_uncut() const { return why_uncut_; }
  bool spreads_hosts() const { return spreads_hosts_; }
  PartitionId of(NodeId node) const { return of_node_[node]; }
  /// Returns the hosts of a partition, in ascending order.
  const std::vector<HostId>& hosts_in(PartitionId partition) const { return hosts_[partition]; }
  /// Returns a host's index among the hosts of its partition.
  std::size_t place_of(HostId host) const { return places_[host]; }

  /// Returns the lookahead: the minimum latency of any link.
  Picoseconds lookahead_ps() const { return lookahead_ps_; }
  /// Returns the minimum time in which anything passes from one partition to another. It is a
  /// multiple of the lookahead.
  Picoseconds window_ps() const { return window_ps_; }
  /// Returns the latency of a request to another device that uses no packets. No packet is faster,
  /// and the value does not depend on how the fabric is cut.
  Picoseconds control_latency_ps() const { return std::max<Picoseconds>(1, lookahead_ps_); }
  /// Returns the latency with which one host notifies another of a flow, for example to open a
  /// queue pair there. It too is never longer than a packet's.
  Picoseconds notice_latency_ps(HostId from, HostId to) const {
    return std::max(control_latency_ps(), reach_.between(from, to));
  }

 private:
  void cut(const FabricPlan& plan, const CutRequest& request);

  bool spreads_hosts_ = false;
  Picoseconds lookahead_ps_;
  Picoseconds window_ps_;
  CableReach reach_;
  std::string why_uncut_;
  std::vector<PartitionId> of_node_;
  std::vector<std::vector<HostId>> hosts_;
  std::vector<HostId> places_;
};

}  // namespace weft
