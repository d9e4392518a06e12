#pragma once

#include <weft/fabric/fabric_plan.hpp>
#include <weft/link/device.hpp>

namespace weft {

/// Starts and ends a plan's faults of links and ports, and keeps the routes that follow them. It
/// must join the wheel before the devices, which it finds in `devices` once they exist.
class FaultDriver final : private EventClient {
 public:
  FaultDriver(EventWheel& wheel, const FabricPlan& plan, const std::vector<Device*>& devices);

  /// The tables that are in force. They stay at their addresses.
  const std::vector<RouteTable>& routes() const { return routes_.empty() ? plan_.routes : routes_; }

  std::int64_t reroutes() const { return reroutes_; }

 private:
  void on_events(Picoseconds now, const std::vector<Event>& events) override;
  void apply(const Fault& fault, Picoseconds now);
  void follow_links(Picoseconds now);

  EventWheel& wheel_;
  const FabricPlan& plan_;
  const std::vector<Device*>& devices_;
  std::vector<RouteTable> routes_;  ///< empty unless a link goes down
  std::int64_t reroutes_ = 0;
};

}  // namespace weft
