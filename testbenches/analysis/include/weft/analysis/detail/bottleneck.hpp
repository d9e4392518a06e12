#pragma once

#include <weft/fabric/network_snapshot.hpp>

namespace weft {

/// Names what limited the traffic between `start_ps` and the time of the snapshot.
///
/// If a resource of a link, switch or adapter was nearly always busy, that resource is the answer.
/// Otherwise the answer is the longest wait. Causes are tested before their effects: for example, a
/// crossbar that keeps packets from idle outputs also leaves the hosts without credits.
Finding find_bottleneck(const NetworkSnapshot& network, Picoseconds start_ps);

}  // namespace weft
