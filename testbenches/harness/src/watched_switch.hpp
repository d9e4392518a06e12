#pragma once

#include <weft/harness/testbench.hpp>

namespace weft {

/// Adds the `watched.*` metrics, if the scenario watches a switch.
void report_watched_switch(const Testbench& bench, Picoseconds now, Metrics& metrics);

}  // namespace weft
