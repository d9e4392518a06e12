#pragma once

#include <map>

#include <weft/journeys/journey.hpp>
#include <weft/report/page.hpp>

namespace weft {

/// Adds charts of the rates, windows and round-trip times of the first few traced flows that have
/// any.
void add_senders(Page& page, const Topology& topology, const std::map<FlowId, FollowedFlow>& flows);

}  // namespace weft
