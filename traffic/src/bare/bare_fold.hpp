#pragma once

#include <weft/traffic/collective_library.hpp>
#include <weft/traffic/detail/collective_plan.hpp>

namespace weft {

/// All of a plan's messages as one stream, which waits for itself as the plan's slices would.
FoldedCall fold_plan(const CollectiveRun::Setup& setup, const CollectiveShape& shape);

}  // namespace weft
