#pragma once

#include <weft/fabric/fabric_plan.hpp>

namespace weft {

/// Gives the devices the P_Keys that the `pkey` tables define, if there are any. Throws InputError.
void plan_pkeys(const Settings& settings, FabricPlan& plan);

}  // namespace weft
