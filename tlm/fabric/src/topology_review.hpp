#pragma once

#include <weft/fabric/fabric_plan.hpp>

namespace weft {

/// Adds the findings about a plan's topology and routes: unreachable hosts, unused ports and any
/// loop. The plan must already have its routes.
void review_topology(FabricPlan& plan);

}  // namespace weft
