#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/link/detail/headroom.hpp>
#include <weft/switch/buffer_partition.hpp>

namespace weft {

BufferPartition::BufferPartition(const BufferConfig& buffer, const PipelineConfig& pipeline,
                                 const LinkConfig& link, const std::vector<PortConfig>& ports)
    : cell_bytes(buffer.cell_bytes) {
  const auto port_count = static_cast<std::int64_t>(ports.size());
  if (link.uses_credits()) {
    reserved = port_count * link.qos.lanes * (buffer.lane_bytes / cell_bytes);
  } else if (link.pfc_priorities != 0) {
    const int priorities = __builtin_popcount(link.pfc_priorities);
    const Picoseconds request_ps = Clock(pipeline.clock).time_of(pipeline.admission_cycles() + 1);
    const auto timing = [](const PortConfig& port) {
      return std::tuple(port.cable.rate, port.latency_out_ps() + port.latency_in_ps(),
                        port.far.pause_response_ps);
    };
    for (std::size_t i = 0; i < ports.size(); ++i) {
      const Cells needed = i > 0 && timing(ports[i]) == timing(ports[i - 1])
                               ? port_headroom_needed.back()
                               : lossless_headroom(link.framing, ports[i], request_ps, cell_bytes);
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
  total = buffer.size_bytes ? Cells{*buffer.size_bytes / cell_bytes} : reserved;
  shared = total - reserved - headroom;
}

std::string BufferPartition::text(const LinkConfig& link) const {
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
