#include <algorithm>

#include <weft/link/detail/headroom.hpp>

namespace weft {

Picoseconds pause_loop_ps(const PortConfig& port) {
  return port.near.max_pause_delay_ps() + port.max_round_trip_ps() + port.far.pause_response_ps +
         port.cable.max_retry_ps;
}

HeadroomFormula::HeadroomFormula(const Framing& framing, const PortConfig& port,
                                 Picoseconds request_ps, Bytes cell_bytes) {
  const Bytes largest = framing.largest_frame_bytes();
  const Picoseconds delays_ps = request_ps + pause_loop_ps(port);
  control_bytes =
      std::max(largest + framing.gap_bytes(), kPauseFrameWireBytes) + kPauseFrameWireBytes;
  window_bytes = scale(delays_ps, port.cable.rate, 8 * kSecond) + 1 + control_bytes;

  // The cells per byte of wire time peak at the smallest frame, and just past each cell boundary.
  // With cells of one byte, the peak is at the largest frame.
  for (Bytes frame = cell_bytes == 1 ? largest : framing.smallest_frame_bytes(); frame <= largest;
       frame = divide_up(frame, cell_bytes) * cell_bytes + 1) {
    window_cells = std::max<Cells>(window_cells, scale(window_bytes, divide_up(frame, cell_bytes),
                                                       frame + framing.gap_bytes()));
  }
  packet_cells = 2 * divide_up(largest, cell_bytes);
}

}  // namespace weft
