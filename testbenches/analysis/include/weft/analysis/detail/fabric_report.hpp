#pragma once

#include <weft/base/metrics.hpp>
#include <weft/fabric/network_snapshot.hpp>

namespace weft {

/// The maximum, over all ports, of the total time for which flow control kept a port from sending a
/// packet that it had.
Picoseconds longest_blockage_ps(const NetworkSnapshot& network);

/// Adds the metrics that the devices count, and a finding for each cause of drops.
void report_counters(const NetworkSnapshot& network, Metrics& metrics, Findings& findings);

/// Adds a violation for each invariant that is broken. Every packet must have been delivered or
/// dropped, or still be held, and the link checkers must have reported nothing. If `is_drained`,
/// every cell and every credit must also have been returned.
void audit(const NetworkSnapshot& network, bool is_drained, Findings& findings);

}  // namespace weft
