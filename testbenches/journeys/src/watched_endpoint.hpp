#pragma once

#include <weft/hca/hca.hpp>

#include "packet_tracker.hpp"

namespace weft {

/// Wraps an adapter's endpoints, so that they report to `connections`, and to `tracker` unless that
/// is null.
void watch_endpoints(Hca& hca, ConnectionTracker& connections, PacketTracker* tracker);

}  // namespace weft
