#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include <weft/link/link_config.hpp>
#include <weft/switch/buffer_config.hpp>
#include <weft/switch/pipeline.hpp>

namespace weft {

/// What one port and priority may hold of a slice, in cells.
struct BufferProfile {
  // As an input.
  bool is_lossless;
  Cells reserved;
  Threshold ingress;
  // As an output, for a packet that came in where it is lossless, and for any other.
  Threshold lossless_egress;
  Threshold lossy_egress;
  Cells queue_reserved;
  // As a lossless input.
  Cells headroom;
  Cells headroom_needed;  ///< at the worst packet size and timing
  Cells xon_offset;
};

/// The most cells that what waits before a lookup can come to. Headroom must hold that too.
Cells lookup_queue_cells(const BufferConfig& buffer, const PipelineConfig& pipeline,
                         const Framing& framing);

/// How some memory is divided, in cells.
struct CellBudget {
  Cells total = 0;
  Cells lane_buffers = 0;  ///< of the lanes that have credits
  Cells port_reserves = 0;
  Cells queue_reserves = 0;
  Cells reserved = 0;  ///< those three, and the inputs' reserves
  Cells headroom = 0;
  Cells shared = 0;  ///< what is left; negative if the memory is too small
};

/// How a switch's memory is divided among its slices, pools and connected ports.
struct BufferPartition : CellBudget {
  /// A priority has at most a pool on each side. After those come the memory that is in no pool,
  /// and a stand-in for the egress pool of a priority that has none.
  static constexpr std::uint8_t kUnpooled = 2 * kEthernetPriorities;
  static constexpr std::uint8_t kNoPool = kUnpooled + 1;
  using PoolCells = std::array<Cells, kNoPool + 1>;
  using PoolOfPriority = std::array<std::uint8_t, kEthernetPriorities>;

  struct Slice : CellBudget {
    PortId writers = 0;  ///< ports
    /// In the order of BufferConfig::pools. What is in none is negative if they do not fit.
    PoolCells pools{};
    Cells port_reserved = 0;  ///< for each port
    std::int64_t descriptors = kUnlimited;
    std::int64_t descriptors_set_aside = 0;
  };

  BufferPartition(const BufferConfig& buffer, const PipelineConfig& pipeline,
                  const LinkConfig& link, const std::vector<PortConfig>& ports);

  /// The free cells that an output queue's threshold follows, from those of a packet's two pools. A
  /// lossless packet may be in headroom, so if its queue has an egress pool, only that counts.
  static Cells free_for_queue(Cells in_ingress_pool, Cells in_egress_pool, bool is_lossless) {
    const bool has_egress_pool = in_egress_pool < kUnlimited / 2;
    return is_lossless && has_egress_pool ? in_egress_pool
                                          : std::min(in_ingress_pool, in_egress_pool);
  }

  PortId port_count() const { return static_cast<PortId>(slice_of_port.size()); }
  const BufferProfile& profile(PortId port, Lane priority) const {
    return profiles[profile_of[port][priority]];
  }

  Bytes cell_bytes;
  bool has_shared_pool;
  std::vector<Slice> slices;
  PoolOfPriority ingress_pool{};
  PoolOfPriority egress_pool{};
  std::vector<BufferProfile> profiles;
  // By port.
  std::vector<std::uint8_t> slice_of_port;
  std::vector<std::array<std::uint16_t, kEthernetPriorities>> profile_of;
  std::vector<LaneMask> pausable_lanes;
  std::vector<Bytes> fifo_headroom_bytes;  ///< before the lookup, and not of this memory

  Bytes fifo_headroom_lacking_bytes = 0;  ///< at the port that is shortest of it

  /// "262,144 cells of 256 B = 320 reserved + 6,140 headroom + 255,684 shared".
  std::string text() const { return text_of(*this); }
  std::string text_of(const CellBudget& budget) const;
};

}  // namespace weft
