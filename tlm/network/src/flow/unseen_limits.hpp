#pragma once

#include <weft/fabric/fabric_plan.hpp>

namespace weft {

/// Warns where full packets could not keep a link at line rate, for a reason that the flow level
/// does not model. The reasons are too few credits, a pipeline's packet rate, and loss in a
/// topology file. Send buffers are not checked, because by default they are sized for the latency
/// of a read.
void warn_of_unseen_limits(FabricPlan& plan);

}  // namespace weft
