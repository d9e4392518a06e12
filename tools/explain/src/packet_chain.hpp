#pragma once

#include <weft/explain/leg.hpp>
#include <weft/journeys/journey_recorder.hpp>

#include "best_pace.hpp"
#include "port_waits.hpp"

namespace weft {

/// The time that a flow lost before it reached a milestone.
///
/// The search walks back in time along the chain of packets that decided the milestone. It goes
/// from a packet's step to that packet's previous step, or to the packet ahead if the step was
/// waiting for that packet. Each link of the chain is either time that the flow would also take at
/// its best, or a loss.
Losses losses_until(Milestone milestone, Picoseconds time, const FollowedFlow& followed,
                    const BestPace& pace, const PortWaits& ports, const FabricPlan& plan);

}  // namespace weft
