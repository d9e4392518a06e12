#pragma once

#include "folded_kernel.hpp"

namespace weft::nccl {

/// Folds the call that a GraphRun would run into one stream.
FoldedCall fold_graph(const FoldedKernel& kernel, const CollectiveCall& call, const Method& method);

}  // namespace weft::nccl
