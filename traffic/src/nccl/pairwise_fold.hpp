#pragma once

#include "folded_kernel.hpp"
#include "pairs.hpp"

namespace weft::nccl {

/// What PairwiseRun does, as one stream.
FoldedCall fold_pairs(const FoldedKernel& kernel, const Pairs& pairs);

}  // namespace weft::nccl
