#pragma once

#include <weft/hca/hca.hpp>

#include "packet_tracker.hpp"

namespace weft {

/// Has the adapter's endpoints tell the book, and the tracker if there is one, what they do.
void watch_endpoints(Hca& hca, ConnectionBook& connections, PacketTracker* tracker);

}  // namespace weft
