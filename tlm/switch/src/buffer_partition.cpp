#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/link/detail/headroom.hpp>
#include <weft/switch/buffer_partition.hpp>

namespace weft {
namespace {

/// Credits count blocks and memory counts cells, so a lane needs the cells of whichever frames take
/// the most of them for their blocks. That peaks at the smallest frame, and just past each cell
/// boundary.
Cells lane_buffer_cells(const BufferConfig& buffer, const LinkConfig& link) {
  const std::int64_t blocks = buffer.lane_bytes / link.credit_block_bytes;
  if (buffer.cell_bytes == link.credit_block_bytes) return blocks;
  Cells cells = 0;
  for (Bytes frame = link.framing.smallest_frame_bytes();
       frame <= link.framing.largest_frame_bytes();
       frame = bytes_in(buffer.cells_in(frame), buffer.cell_bytes) + 1) {
    cells = std::max<Cells>(cells, scale(blocks, buffer.cells_in(frame), link.blocks_in(frame)));
  }
  return cells;
}

auto pause_timing(const PortConfig& port) {
  return std::tuple(port.cable.rate, port.max_round_trip_ps(), port.far.pause_response_ps);
}

}  // namespace

BufferPartition::BufferPartition(const BufferConfig& buffer, const PipelineConfig& pipeline,
                                 const LinkConfig& link, const std::vector<PortConfig>& ports)
    : cell_bytes(buffer.cell_bytes),
      has_shared_pool(buffer.has_shared_pool),
      reserved_each(buffer.cells_in(buffer.reserved_bytes)) {
  const Picoseconds request_ps = Clock(pipeline.clock).time_of(pipeline.admission_cycles() + 1);
  const Cells lane_cells = link.has_credits ? lane_buffer_cells(buffer, link) : 0;
  const PortConfig* worked_out = nullptr;  // ports that are alike need the same
  Cells needed = 0;
  for (const PortConfig& port : ports) {
    lane_buffers += __builtin_popcount(link.credited_lanes(port.cable)) * lane_cells;
    const int priorities =
        __builtin_popcount(pausable_lanes.emplace_back(link.pausable_lanes(port.cable)));
    if (priorities > 0 &&
        (worked_out == nullptr || pause_timing(port) != pause_timing(*worked_out))) {
      needed = lossless_headroom(link.framing, port, request_ps, cell_bytes);
      worked_out = &port;
    }
    const Cells given = buffer.headroom_bytes ? buffer.cells_in(*buffer.headroom_bytes) : needed;
    port_headroom_needed.push_back(priorities > 0 ? needed : 0);
    port_headroom.push_back(priorities > 0 ? given : 0);
    reserved += priorities * reserved_each;
    headroom += priorities * given;
  }
  if (worked_out != nullptr && buffer.shared_headroom_bytes)
    headroom = buffer.cells_in(*buffer.shared_headroom_bytes);
  reserved += lane_buffers;
  total = buffer.size_bytes ? Cells{*buffer.size_bytes / cell_bytes} : reserved;
  shared = total - reserved - headroom;
}

std::string BufferPartition::text() const {
  std::vector<std::string> parts;
  if (lane_buffers > 0 || !has_shared_pool)
    parts.push_back(with_commas(lane_buffers) + " in lane buffers");
  if (has_shared_pool && (lane_buffers == 0 || reserved + headroom > lane_buffers)) {
    parts.push_back(with_commas(reserved - lane_buffers) + " reserved");
    parts.push_back(with_commas(headroom) + " headroom");
  }
  const std::string rest = shared < 0 ? fmt::format("- {} lacking", with_commas(-shared))
                                      : fmt::format("+ {} {}", with_commas(shared),
                                                    has_shared_pool ? "shared" : "unused");
  return fmt::format("{} of {} B = {} {}", counted(total, has_shared_pool ? "cell" : "block"),
                     cell_bytes, fmt::join(parts, " + "), rest);
}

}  // namespace weft
