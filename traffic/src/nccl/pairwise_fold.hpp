#pragma once

#include "folded_kernel.hpp"
#include "pairs.hpp"

namespace weft::nccl {

/// Folds the call that a PairwiseRun would run into one stream.
FoldedCall fold_pairs(const FoldedKernel& kernel, const Pairs& pairs);

}  // namespace weft::nccl
