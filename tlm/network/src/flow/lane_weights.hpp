#pragma once

#include <weft/link/qos_config.hpp>
#include <weft/network/detail/fair_shares.hpp>

namespace weft {

/// The ratio in which a port's scheduler serves lanes that all have packets waiting. A lane that
/// goes strictly first has a million times the weight of the next.
FairShares::LaneWeights lane_weights_of(const QosConfig& qos, const Framing& framing);

}  // namespace weft
