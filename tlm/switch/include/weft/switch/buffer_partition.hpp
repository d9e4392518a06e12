#pragma once

#include <string>
#include <vector>

#include <weft/link/link_config.hpp>
#include <weft/switch/buffer_config.hpp>
#include <weft/switch/pipeline.hpp>

namespace weft {

/// How a switch's memory is divided among its connected ports, in cells.
struct BufferPartition {
  BufferPartition(const BufferConfig& buffer, const PipelineConfig& pipeline,
                  const LinkConfig& link, const std::vector<PortConfig>& ports);

  Bytes cell_bytes;
  bool has_shared_pool;
  Cells total = 0;
  Cells lane_buffers = 0;  ///< of the lanes that have credits
  Cells reserved = 0;      ///< those, and the reserves of the lanes that can be paused
  Cells reserved_each = 0;
  Cells headroom = 0;
  Cells shared = 0;  ///< what is left; negative if the memory is too small
  // By port.
  std::vector<LaneMask> pausable_lanes;
  std::vector<Cells> port_headroom;  ///< the most that it may use for a priority
  std::vector<Cells> port_headroom_needed;

  /// "262,144 cells of 256 B = 320 reserved + 6,140 headroom + 255,684 shared".
  std::string text() const;
};

}  // namespace weft
