#pragma once

#include <weft/link/link_config.hpp>

namespace weft {

/// The headroom, in cells, that one port and priority needs to lose nothing at any packet size.
///
/// Once a buffer decides to pause, the peer may go on starting packets for as long as it takes to
/// request the pause (`request_ps`), finish the frame being sent, send the pause frame, cross the
/// link and be obeyed; what was already crossing arrives too. That window may be filled with the
/// frames that take the most cells for their wire time. The packet that set off the pause and the
/// one that the peer starts last come on top, and may both be full.
std::int64_t lossless_headroom(const Framing& framing, const PortConfig& port,
                               Picoseconds request_ps, Bytes cell_bytes);

}  // namespace weft
