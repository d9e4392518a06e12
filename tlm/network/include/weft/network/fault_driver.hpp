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

/// Starts and ends the plan's faults at the ports of one partition, and updates the routes of that
/// partition's switches to follow them. The plan gives the time of every fault, so the partitions
/// need not communicate.
class FaultDriver final : public PortReach, private Actor {
 public:
  /// The context and the rerouter must outlive the driver.
  FaultDriver(const NetworkContext& context, PartitionId partition, Rerouter& rerouter);

  /// Finds the ports that have faults. Call it before time zero. Throws InputError if a fault is at
  /// a device that does not have Weft's ports.
  void attach(const std::vector<std::unique_ptr<NodeModule>>& devices);

  /// The route table that is in force in a switch of this partition. Its address does not change
  /// when the routes do.
  const RouteTable& routes_of(NodeId node);
  /// Sets a function that gets the tables of all switches whenever the routes change. The tables
  /// last until its next call.
  void on_reroute(std::function<void(const std::vector<RouteTable>&)> follow) {
    follow_ = std::move(follow);
  }

  // These two take a host of this partition.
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
  std::map<PortRef, Port*> ports_;  ///< the ports of this partition that have faults
  std::map<std::pair<Fault::Kind, PortRef>, std::vector<const Fault*>> faults_by_site_;
  DownLinks down_;  ///< those of `ports_` whose links are down
  /// This partition's adapters that use several ports. Empty if no link can go down.
  std::map<HostId, HostAdapter*> multi_ported_;
  bool may_reroute_ = false;
  std::map<NodeId, RouteTable> own_routes_;  ///< empty unless `may_reroute_`
  Rerouter::Routes routes_;
  std::function<void(const std::vector<RouteTable>&)> follow_;
  std::int64_t reroutes_ = 0;
};

}  // namespace weft
