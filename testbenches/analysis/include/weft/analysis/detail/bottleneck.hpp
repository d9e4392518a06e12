#pragma once

#include <weft/network/fabric.hpp>

namespace weft {

/// Names what limited the traffic between two times.
///
/// A resource of a link, switch or adapter that was nearly always busy is the answer. Failing that,
/// it is the longest wait, looking at causes before their effects: a crossbar that holds packets
/// from idle outputs also starves the hosts of credits.
Finding find_bottleneck(const Fabric& fabric, Picoseconds start_ps, Picoseconds end_ps);

}  // namespace weft
