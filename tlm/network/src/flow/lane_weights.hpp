#pragma once

#include <weft/link/qos_config.hpp>
#include <weft/network/detail/fair_shares.hpp>

namespace weft {

/// The ratio in which a port's scheduler serves its lanes when all of them have packets waiting. A
/// lane with strict priority gets a million times the weight of the next lane.
FairShares::LaneWeights lane_weights_of(const QosConfig& qos, const Framing& framing);

}  // namespace weft
