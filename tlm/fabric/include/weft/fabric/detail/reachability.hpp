#pragma once

#include <vector>

#include <weft/fabric/fabric_plan.hpp>

namespace weft {

/// Examines the fabric at the start of each `link_down` fault in `faults`, which must be among the
/// plan's faults. Adds a warning for the first that leaves a host unreachable, or without a route.
void warn_of_unreachable_hosts(FabricPlan& plan, const std::vector<Fault>& faults);

}  // namespace weft
