#pragma once

#include <weft/base/metrics.hpp>
#include <weft/fabric/network_snapshot.hpp>

namespace weft {

/// The maximum, over all ports, of the total time for which flow control kept a port from sending a
/// packet that it had.
Picoseconds longest_blockage_ps(const NetworkSnapshot& network);

/// Adds the metrics that the devices count, and a finding for each cause of drops.
void report_counters(const NetworkSnapshot& network, Metrics& metrics, Findings& findings);

}  // namespace weft
