#pragma once

#include <weft/link/link_config.hpp>

namespace weft {

/// The delays from a port's being asked to pause until the peer's packets stop arriving.
Picoseconds pause_loop_ps(const PortConfig& port);

/// What one port and priority needs to lose nothing at any packet size, term by term.
///
/// Once a buffer decides to pause, the peer may go on starting packets for as long as it takes to
/// request the pause (`request_ps`), finish the frame being sent, send the pause frame, cross the
/// link and be obeyed; what was already crossing arrives too. That window may be filled with the
/// frames that take the most cells for their wire time. The packet that set off the pause and the
/// one that the peer starts last come on top, and may both be full. A link retry lengthens the
/// window by the cable's `max_retry_ps`.
struct HeadroomFormula {
  HeadroomFormula(const Framing& framing, const PortConfig& port, Picoseconds request_ps,
                  Bytes cell_bytes);

  Bytes control_bytes = 0;  ///< of the window: the frame being sent, and the pause frame
  Bytes window_bytes = 0;   ///< on the wire
  Cells window_cells = 0;
  Cells packet_cells = 0;  ///< of the two full packets

  Cells cells() const { return window_cells + packet_cells; }
};

inline Cells lossless_headroom(const Framing& framing, const PortConfig& port,
                               Picoseconds request_ps, Bytes cell_bytes) {
  return HeadroomFormula(framing, port, request_ps, cell_bytes).cells();
}

}  // namespace weft
