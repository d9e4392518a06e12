#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <weft/fabric/fabric_plan.hpp>

namespace weft {

/// Groups a fabric's links into trunks.
///
/// Switches that no host can tell apart, such as a pod's spines, are of one kind. A trunk is all
/// the links of one rate that lead from one kind of device to another. A flow that is spread loads
/// all the links of a trunk equally. So it can use one trunk per hop in place of thousands of
/// links.
struct Trunks {
  /// Gives a link's capacity, or nothing if the routes treat the link as down.
  using CapacityOf = std::function<std::optional<double>(PortRef)>;

  Trunks(const FabricPlan& plan, const CapacityOf& capacity_of);

  std::vector<std::uint32_t> kind_of;  ///< by node; each host is a kind of its own
  /// The trunks that have several links. Each lists its sending ports in rising order.
  std::vector<std::vector<PortRef>> bundles;
};

}  // namespace weft
