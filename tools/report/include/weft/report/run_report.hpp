#pragma once

#include <weft/report/page.hpp>
#include <weft/report/run_recorder.hpp>

namespace weft {

/// The text of a run's report.html.
std::string run_page(const Testbench& bench, const RunRecorder& recorder, const Result& result);

}  // namespace weft
