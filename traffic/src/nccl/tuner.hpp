#pragma once

#include <optional>
#include <vector>

#include "cluster.hpp"

namespace weft::nccl {

/// What a job lets NCCL choose from, as its environment variables would.
struct Allowed {
  std::vector<Algorithm> algorithms;
  std::optional<Protocol> protocol;
  std::optional<std::int64_t> channels;
  bool has_collnet = false;
};

/// True if it reduces in the fabric's switches.
bool needs_trees(Algorithm algorithm, const Cluster& cluster);

/// Chooses as NCCL does, by its own estimates, which the terms do not change and which are often
/// not the fastest. Returns nothing if no allowed algorithm can do the call.
std::optional<Method> choose_method(const Cluster& cluster, const Terms& terms,
                                    const Allowed& allowed, Collective collective, Bytes bytes);

}  // namespace weft::nccl
