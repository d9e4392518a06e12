#pragma once

#include <weft/fabric/fabric_plan.hpp>

namespace weft {

/// Draws up each switch's memory ledger, and fills in the plan's findings and admissible sizes.
/// Throws InputError if a switch's pools come to more than its memory.
void review_buffers(const Settings& settings, FabricPlan& plan);

}  // namespace weft
