#pragma once

#include <weft/fabric/fabric_plan.hpp>

namespace weft {

/// Computes the fabric's base round trip if any setting depends on it, and sets the automatic
/// timeouts from it.
void fit_to_round_trip(const Settings& settings, FabricPlan& plan);

}  // namespace weft
