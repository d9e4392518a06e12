#pragma once

#include <string>
#include <vector>

#include <weft/link/link_config.hpp>
#include <weft/switch/buffer_config.hpp>
#include <weft/switch/pipeline.hpp>

namespace weft {

/// The headroom that one port and priority needs to lose nothing, whatever the packet sizes.
///
/// Once the buffer decides to pause, the peer may go on starting packets for as long as it takes to
/// request the pause, finish the frame being sent, send the pause frame, cross the link and be
/// obeyed; what was already crossing arrives too. That window may be filled with the frames that
/// take the most cells for their wire time. The packet that set off the pause and the one that the
/// peer starts last come on top, and may both be full.
Cells lossless_headroom(const LinkConfig& link, const PortConfig& port,
                        const PipelineConfig& pipeline, Bytes cell_bytes);

/// How a switch's memory is divided among its connected ports, in cells.
struct Ledger {
  Ledger(const BufferConfig& buffer, const PipelineConfig& pipeline, const LinkConfig& link,
         const std::vector<PortConfig>& ports);

  Bytes cell_bytes;
  Cells total = 0;
  Cells reserved = 0;  ///< under credits, the lanes' buffers
  Cells headroom = 0;
  Cells shared = 0;                  ///< what is left; negative if the memory is too small
  std::vector<Cells> port_headroom;  ///< the most that each port may use for a priority
  std::vector<Cells> port_headroom_needed;

  /// "262,144 cells of 256 B = 320 reserved + 6,140 headroom + 255,684 shared".
  std::string text(const LinkConfig& link) const;
};

}  // namespace weft
