#pragma once

#include <weft/base/metrics.hpp>
#include <weft/fabric/network_snapshot.hpp>

namespace weft {

/// The longest that one port has had a packet and no leave to send it, in all.
Picoseconds longest_blockage_ps(const NetworkSnapshot& network);

/// Adds the metrics that the devices count, and a finding for each cause of drops.
void report_counters(const NetworkSnapshot& network, Metrics& metrics, Findings& findings);

/// Adds a violation for each broken invariant: every packet is delivered, dropped or still held,
/// and the link checkers are silent. Once `is_drained`, every cell and credit must be back too.
void audit(const NetworkSnapshot& network, bool is_drained, Findings& findings);

}  // namespace weft
