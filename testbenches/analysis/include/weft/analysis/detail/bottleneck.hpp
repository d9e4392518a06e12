#pragma once

#include <weft/fabric/network_snapshot.hpp>

namespace weft {

/// Names what limited the traffic from `start_ps` to the snapshot.
///
/// A resource of a link, switch or adapter that was nearly always busy is the answer. Failing that,
/// it is the longest wait, looking at causes before their effects: a crossbar that holds packets
/// from idle outputs also starves the hosts of credits.
Finding find_bottleneck(const NetworkSnapshot& network, Picoseconds start_ps);

}  // namespace weft
