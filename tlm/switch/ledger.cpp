#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include <weft/base/text.hpp>
#include <weft/switch/ledger.hpp>

namespace weft {

Cells lossless_headroom(const LinkConfig& link, const PortConfig& port,
                        const PipelineConfig& pipeline, Bytes cell_bytes) {
  const Framing& framing = link.framing;
  const Bytes largest = framing.largest_frame_bytes();
  const Picoseconds delays_ps = Clock(pipeline.clock).time_of(pipeline.admission_cycles() + 1) +
                                port.flight_out_ps() + port.far.pause_response_ps +
                                port.flight_in_ps();
  const Bytes window_bytes = scale(delays_ps, port.cable.rate, 8 * kSecond) + 1 +
                             std::max(largest + framing.gap_bytes(), kPauseFrameWireBytes) +
                             kPauseFrameWireBytes;

  // Cells for each byte of wire peak at the smallest frame and just past each cell boundary.
  Cells window_cells = 0;
  for (Bytes frame = framing.smallest_frame_bytes(); frame <= largest;
       frame = divide_up(frame, cell_bytes) * cell_bytes + 1) {
    window_cells = std::max(window_cells, scale(window_bytes, divide_up(frame, cell_bytes),
                                                frame + framing.gap_bytes()));
  }
  return window_cells + 2 * divide_up(largest, cell_bytes);
}

Ledger::Ledger(const BufferConfig& buffer, const PipelineConfig& pipeline, const LinkConfig& link,
               const std::vector<PortConfig>& ports)
    : cell_bytes(buffer.cell_bytes) {
  const auto port_count = static_cast<std::int64_t>(ports.size());
  if (link.uses_credits()) {
    reserved = port_count * link.qos.lanes * (buffer.lane_bytes / cell_bytes);
  } else if (link.pfc_priorities != 0) {
    const int priorities = __builtin_popcount(link.pfc_priorities);
    const auto timing = [](const PortConfig& port) {
      return std::tuple(port.cable.rate, port.flight_out_ps() + port.flight_in_ps(),
                        port.far.pause_response_ps);
    };
    for (std::size_t i = 0; i < ports.size(); ++i) {
      const Cells needed = i > 0 && timing(ports[i]) == timing(ports[i - 1])
                               ? port_headroom_needed.back()
                               : lossless_headroom(link, ports[i], pipeline, cell_bytes);
      port_headroom_needed.push_back(needed);
      port_headroom.push_back(buffer.headroom_bytes ? buffer.cells_in(*buffer.headroom_bytes)
                                                    : needed);
    }
    reserved = port_count * priorities * buffer.cells_in(buffer.reserved_bytes);
    headroom =
        buffer.shared_headroom_bytes
            ? buffer.cells_in(*buffer.shared_headroom_bytes)
            : priorities * std::accumulate(port_headroom.begin(), port_headroom.end(), Cells{});
  }
  total = buffer.size_bytes ? *buffer.size_bytes / cell_bytes : reserved;
  shared = total - reserved - headroom;
}

std::string Ledger::text(const LinkConfig& link) const {
  const std::string memory =
      fmt::format("{} of {} B", counted(total, link.uses_credits() ? "block" : "cell"), cell_bytes);
  const std::string rest = shared < 0 ? fmt::format("- {} lacking", with_commas(-shared))
                                      : fmt::format("+ {} {}", with_commas(shared),
                                                    link.uses_credits() ? "unused" : "shared");
  if (link.uses_credits()) {
    return fmt::format("{} = {} in lane buffers {}", memory, with_commas(reserved), rest);
  }
  return fmt::format("{} = {} reserved + {} headroom {}", memory, with_commas(reserved),
                     with_commas(headroom), rest);
}

}  // namespace weft
