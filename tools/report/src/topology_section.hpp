#pragma once

#include <weft/fabric/network_snapshot.hpp>
#include <weft/report/page.hpp>

namespace weft {

/// Adds maps of the topology, coloured by load and by pause time, and a table of the busiest and
/// most paused ports.
void add_topology(Page& page, const NetworkSnapshot& network, Picoseconds start_ps);

}  // namespace weft
