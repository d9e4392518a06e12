#pragma once

#include <weft/network/fabric.hpp>
#include <weft/report/page.hpp>

namespace weft {

/// Adds the topology by load and by pause time, and the ports that stand out.
void add_topology(Page& page, const Fabric& fabric, Picoseconds start_ps, Picoseconds end_ps);

}  // namespace weft
