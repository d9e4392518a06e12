#pragma once

#include <weft/fabric/fabric_plan.hpp>

namespace weft {

/// Works out the fabric's base round trip, if anything follows it, and the timeouts that do.
void fit_to_round_trip(const Settings& settings, FabricPlan& plan);

}  // namespace weft
