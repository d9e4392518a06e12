#pragma once

#include <map>

#include <weft/journeys/journey.hpp>
#include <weft/report/page.hpp>

namespace weft {

/// The rates, windows and round trips of the first few traced flows, if they have any.
void add_senders(Page& page, const Topology& topology, const std::map<FlowId, FollowedFlow>& flows);

}  // namespace weft
