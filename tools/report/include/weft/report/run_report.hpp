#pragma once

#include <weft/journeys/journey.hpp>
#include <weft/report/page.hpp>
#include <weft/report/run_recorder.hpp>

namespace weft {

/// The text of a run's report.html.
std::string run_page(const Testbench& bench, const RunRecorder& recorder, const Result& result,
                     const std::map<FlowId, FollowedFlow>& traced_flows = {});

}  // namespace weft
