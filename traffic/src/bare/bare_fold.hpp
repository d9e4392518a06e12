#pragma once

#include <weft/traffic/collective_library.hpp>
#include <weft/traffic/detail/collective_plan.hpp>

namespace weft {

/// Folds all of a plan's messages into one stream. The stream's minimum time covers the waits that
/// the plan's slices would have for each other.
FoldedCall fold_plan(const CollectiveRun::Setup& setup, const CollectiveShape& shape);

}  // namespace weft
