#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <weft/fabric/fabric_plan.hpp>

namespace weft {

/// Switches that no host can tell apart, such as a pod's spines, are of one kind. A trunk is all
/// the links of one rate that lead from one kind to another. A flow that is spread loads them all
/// alike, so it uses one trunk a hop where it would use thousands of links.
struct Trunks {
  /// Nothing for a link that the routes take to be down.
  using CapacityOf = std::function<std::optional<double>(PortRef)>;

  Trunks(const FabricPlan& plan, const CapacityOf& capacity_of);

  std::vector<std::uint32_t> kind_of;  ///< by node; each host is a kind of its own
  /// Those of several links, whose ends are in rising order.
  std::vector<std::vector<PortRef>> bundles;
};

}  // namespace weft
