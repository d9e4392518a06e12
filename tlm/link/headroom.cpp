#include <algorithm>

#include <weft/link/headroom.hpp>

namespace weft {

std::int64_t lossless_headroom(const Framing& framing, const PortConfig& port,
                               Picoseconds request_ps, Bytes cell_bytes) {
  const Bytes largest = framing.largest_frame_bytes();
  const Picoseconds delays_ps =
      request_ps + port.flight_out_ps() + port.far.pause_response_ps + port.flight_in_ps();
  const Bytes window_bytes = scale(delays_ps, port.cable.rate, 8 * kSecond) + 1 +
                             std::max(largest + framing.gap_bytes(), kPauseFrameWireBytes) +
                             kPauseFrameWireBytes;

  // Cells for each byte of wire peak at the smallest frame and just past each cell boundary. With
  // cells of a byte, they only rise.
  std::int64_t window_cells = 0;
  for (Bytes frame = cell_bytes == 1 ? largest : framing.smallest_frame_bytes(); frame <= largest;
       frame = divide_up(frame, cell_bytes) * cell_bytes + 1) {
    window_cells = std::max(window_cells, scale(window_bytes, divide_up(frame, cell_bytes),
                                                frame + framing.gap_bytes()));
  }
  return window_cells + 2 * divide_up(largest, cell_bytes);
}

}  // namespace weft
