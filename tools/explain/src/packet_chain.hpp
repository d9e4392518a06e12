#pragma once

#include <weft/explain/leg.hpp>
#include <weft/journeys/journey_recorder.hpp>

#include "best_pace.hpp"
#include "port_waits.hpp"

namespace weft {

/// The time that a flow lost on its way to a milestone. It goes back from there along the chain of
/// packets that decided it: from a packet's step to its step before, or to the packet ahead of it
/// if that was what it waited for. Each link of that chain is either time that the best flow takes
/// too, or a wait.
Losses losses_until(Milestone milestone, Picoseconds time, const FollowedFlow& followed,
                    const BestPace& pace, const PortWaits& ports, const FabricPlan& plan);

}  // namespace weft
