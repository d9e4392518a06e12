#pragma once

#include "cluster.hpp"

namespace weft::nccl {

/// The time that NCCL expects a call to take. It is a latency, plus the size divided by a
/// bandwidth.
double estimate_us(const Cluster& cluster, const Terms& terms, Algorithm algorithm,
                   Protocol protocol, Collective collective, Bytes bytes);

}  // namespace weft::nccl
