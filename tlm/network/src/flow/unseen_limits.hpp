#pragma once

#include <weft/fabric/fabric_plan.hpp>

namespace weft {

/// Warns where full packets could not keep a link at line rate, for a cause that rates do not have:
/// too few credits, a pipeline's packet rate, or a topology file's loss. Send buffers are no such
/// cause, since by default they follow the latency of a read.
void warn_of_unseen_limits(FabricPlan& plan);

}  // namespace weft
