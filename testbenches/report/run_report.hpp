#pragma once

#include <weft/report/page.hpp>
#include <weft/report/run_recorder.hpp>

namespace weft {

/// The text of a run's report.html.
std::string run_page(const Testbench& bench, const RunRecorder& recorder, const Result& result);

/// The section of it with the topology by load and by pause time, and the ports that stand out.
void add_topology(Page& page, const Fabric& fabric, Picoseconds start_ps, Picoseconds end_ps);

}  // namespace weft
