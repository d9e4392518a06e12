#pragma once

#include <map>
#include <memory>

#include <weft/base/measurements.hpp>
#include <weft/fabric/partition_map.hpp>
#include <weft/link/node_module.hpp>
#include <weft/sim/scheduler.hpp>

namespace weft {

/// Starts and ends a plan's faults at the ports of one partition, and keeps that partition's copy
/// of the routes that follow them. Their times are in the plan, so partitions need not confer.
class FaultDriver final : private Actor {
 public:
  FaultDriver(Partitions& partitions, PartitionId partition, const FabricPlan& plan);

  /// Must come before time zero. Throws InputError if a fault is at a device that lacks Weft's
  /// ports.
  void attach(const std::vector<std::unique_ptr<NodeModule>>& devices,
              const PartitionMap& partition_map);

  /// The tables that are in force. They stay at their addresses.
  const std::vector<RouteTable>& routes() const { return routes_.empty() ? plan_.routes : routes_; }

  std::int64_t reroutes() const { return reroutes_; }
  void report(const BlockReport& report) const;

 private:
  void on_events(Picoseconds now, const std::vector<Event>& events) override;
  void apply(const Fault& fault, Picoseconds now);
  void follow_links(Picoseconds now);

  Scheduler& scheduler_;
  PartitionId partition_;
  const FabricPlan& plan_;
  std::map<PortRef, Port*> ports_;  ///< of this partition, at which there are faults
  std::vector<RouteTable> routes_;  ///< empty unless a link goes down
  std::int64_t reroutes_ = 0;
};

}  // namespace weft
