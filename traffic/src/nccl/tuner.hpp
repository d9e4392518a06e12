#pragma once

#include <optional>
#include <vector>

#include "cluster.hpp"

namespace weft::nccl {

/// The choices that a job leaves to NCCL. A real job would set them by environment variables.
struct Allowed {
  std::vector<Algorithm> algorithms;
  std::optional<Protocol> protocol;
  std::optional<std::int64_t> channels;
  bool has_collnet = false;
};

/// True if the algorithm reduces in the fabric's switches, and so needs aggregation trees.
bool needs_trees(Algorithm algorithm, const Cluster& cluster);

/// Chooses a method as NCCL does, by NCCL's own estimates. The times in `terms` do not change those
/// estimates, and the choice is often not the fastest. Returns nothing if no allowed algorithm can
/// do the call.
std::optional<Method> choose_method(const Cluster& cluster, const Terms& terms,
                                    const Allowed& allowed, Collective collective, Bytes bytes);

}  // namespace weft::nccl
