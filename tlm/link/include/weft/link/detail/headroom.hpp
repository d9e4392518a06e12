#pragma once

#include <weft/link/link_config.hpp>

namespace weft {

/// The sum of the delays from a pause request at a port until the peer's packets stop arriving.
Picoseconds pause_loop_ps(const PortConfig& port);

/// The terms of the headroom that one port and priority needs to lose no packet of any size.
///
/// After a buffer decides to pause, the peer may keep starting packets during a window of time. The
/// window covers requesting the pause (`request_ps`), finishing the frame in progress, sending the
/// pause frame, crossing the link, and the peer's response. Data that was already on the link
/// arrives too. A link retry lengthens the window by the cable's `max_retry_ps`.
///
/// In the worst case, the window is filled with the frames that take the most cells per byte of
/// wire time. Two full packets are added: the packet that triggered the pause, and the last packet
/// that the peer starts.
struct HeadroomFormula {
  HeadroomFormula(const Framing& framing, const PortConfig& port, Picoseconds request_ps,
                  Bytes cell_bytes);

  Bytes control_bytes = 0;  ///< the window's part for the frame in progress and the pause frame
  Bytes window_bytes = 0;   ///< on the wire
  Cells window_cells = 0;
  Cells packet_cells = 0;  ///< for the two full packets

  Cells cells() const { return window_cells + packet_cells; }
};

inline Cells lossless_headroom(const Framing& framing, const PortConfig& port,
                               Picoseconds request_ps, Bytes cell_bytes) {
  return HeadroomFormula(framing, port, request_ps, cell_bytes).cells();
}

}  // namespace weft
