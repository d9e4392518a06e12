#pragma once

#include <functional>
#include <map>
#include <memory>

#include <weft/base/measurements.hpp>
#include <weft/hca/host_adapter.hpp>
#include <weft/hca/port_reach.hpp>
#include <weft/link/node_module.hpp>
#include <weft/network/network.hpp>
#include <weft/network/rerouter.hpp>
#include <weft/sim/scheduler.hpp>

namespace weft {

/// Starts and ends a plan's faults at the ports of one partition, and keeps its switches' copies of
/// the routes that follow them. Their times are in the plan, so partitions need not confer.
class FaultDriver final : public PortReach, private Actor {
 public:
  /// The context and the rerouter must outlive it.
  FaultDriver(const NetworkContext& context, PartitionId partition, Rerouter& rerouter);

  /// Must come before time zero. Throws InputError if a fault is at a device that lacks Weft's
  /// ports.
  void attach(const std::vector<std::unique_ptr<NodeModule>>& devices);

  /// The table that is in force in one of its switches. It stays at its address.
  const RouteTable& routes_of(NodeId node);
  /// `follow` gets the tables of all switches whenever they change. They last until the next call.
  void on_reroute(std::function<void(const std::vector<RouteTable>&)> follow) {
    follow_ = std::move(follow);
  }

  // For the hosts of its partition.
  PortMask working_ports(HostId host) const override;
  PortMask ports_to(HostId host, HostId destination) const override;

  std::int64_t reroutes() const { return reroutes_; }
  void report(const BlockReport& report) const;

 private:
  void on_events(Picoseconds now, const std::vector<Event>& events) override;
  void apply(const Fault& fault, Picoseconds now);
  std::pair<Fault::Kind, PortRef> site_of(const Fault& fault) const;
  void follow_links(Picoseconds now);

  Scheduler& scheduler_;
  PartitionId partition_;
  const FabricPlan& plan_;
  const PartitionMap& partition_map_;
  Rerouter& rerouter_;
  std::map<PortRef, Port*> ports_;  ///< of this partition, at which there are faults
  std::map<std::pair<Fault::Kind, PortRef>, std::vector<const Fault*>> faults_by_site_;
  DownLinks down_;                               ///< of those ports
  std::map<HostId, HostAdapter*> multi_ported_;  ///< of this partition, if links can fail
  bool may_reroute_ = false;
  std::map<NodeId, RouteTable> own_routes_;  ///< empty unless it may reroute
  Rerouter::Routes routes_;
  std::function<void(const std::vector<RouteTable>&)> follow_;
  std::int64_t reroutes_ = 0;
};

}  // namespace weft
