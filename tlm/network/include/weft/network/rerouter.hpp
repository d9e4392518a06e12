#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include <weft/fabric/fabric_plan.hpp>

namespace weft {

/// Computes the routes that avoid a plan's failed links, once for all partitions. Any thread may
/// call it.
class Rerouter {
 public:
  using Routes = std::shared_ptr<const std::vector<RouteTable>>;

  /// The plan must outlive the rerouter.
  explicit Rerouter(const FabricPlan& plan) : plan_(plan) {}

  Routes routes_at(Picoseconds time) {
    const std::lock_guard lock(mutex_);
    if (Routes known = in_use_[time].lock()) return known;
    Routes routes = std::make_shared<const std::vector<RouteTable>>(
        plan_.routes_without(links_down(plan_.faults, plan_.topology, time, true)));
    in_use_[time] = routes;
    return routes;
  }

 private:
  const FabricPlan& plan_;
  std::mutex mutex_;
  std::map<Picoseconds, Routes::weak_type> in_use_;
};

}  // namespace weft
