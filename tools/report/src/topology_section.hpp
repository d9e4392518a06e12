#pragma once

#include <weft/fabric/network_snapshot.hpp>
#include <weft/report/page.hpp>

namespace weft {

/// Adds the topology by load and by pause time, and the ports that stand out.
void add_topology(Page& page, const NetworkSnapshot& network, Picoseconds start_ps);

}  // namespace weft
