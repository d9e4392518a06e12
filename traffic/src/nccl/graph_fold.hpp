#pragma once

#include "folded_kernel.hpp"

namespace weft::nccl {

/// What GraphRun does, as one stream.
FoldedCall fold_graph(const FoldedKernel& kernel, const CollectiveCall& call, const Method& method);

}  // namespace weft::nccl
