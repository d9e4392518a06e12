#pragma once

#include <vector>

#include <weft/fabric/cable_reach.hpp>
#include <weft/fabric/fabric_plan.hpp>
#include <weft/sim/partitions.hpp>

namespace weft {

/// How a fabric is to be cut, and what its traffic allows.
struct CutRequest {
  PartitionId count = 1;
  /// With more than one, the devices that are not thread-safe all go in partition 0.
  int threads = 1;
  /// False keeps all hosts in partition 0.
  bool may_spread_hosts = false;
  /// Hosts may signal each other in the least latency of any link, so no window can be longer.
  bool has_signals = false;
  /// What each host will send and receive, in any unit. Empty if that is not known.
  std::vector<double> host_loads{};
  /// Why the fabric must stay whole, if its plan does not show that.
  std::string obstacle{};
};

/// False if some device needs all the hosts in one partition.
bool devices_let_hosts_spread(const FabricPlan& plan, bool has_threads);

/// Which partition each device of a plan is in. The devices that need the kernel's thread are all
/// in partition 0, and a server is never cut, since NVLink has no cable.
class PartitionMap {
 public:
  /// A fabric that cannot be cut gets one partition.
  explicit PartitionMap(const FabricPlan& plan, const CutRequest& request = {});

  PartitionId count() const { return static_cast<PartitionId>(hosts_.size()); }
  /// If it has one partition, and more were asked for.
  const std::string& why_uncut() const { return why_uncut_; }
  bool spreads_hosts() const { return spreads_hosts_; }
  PartitionId of(NodeId node) const { return of_node_[node]; }
  /// In rising order.
  const std::vector<HostId>& hosts_in(PartitionId partition) const { return hosts_[partition]; }
  /// A host's place among those.
  std::size_t place_of(HostId host) const { return places_[host]; }

  /// The least time that a frame takes on any link.
  Picoseconds lookahead_ps() const { return lookahead_ps_; }
  /// Nothing passes from one partition to another in less. It is a multiple of the lookahead.
  Picoseconds window_ps() const { return window_ps_; }
  /// What it takes to ask something of another device without packets. No packet is sooner, and it
  /// is the same however the fabric is cut.
  Picoseconds control_latency_ps() const { return std::max<Picoseconds>(1, lookahead_ps_); }
  /// Likewise for a host to tell another of a flow, as to open a queue pair there.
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
