#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include <weft/link/link_config.hpp>
#include <weft/switch/buffer_config.hpp>
#include <weft/switch/pipeline.hpp>

namespace weft {

/// The limits on what one port and priority may hold in a memory slice, in cells.
struct BufferProfile {
  // The limits as an input.
  bool is_lossless;
  Cells reserved;
  Threshold ingress;
  // The limits as an output. A packet that was lossless at its input uses `lossless_egress`.
  Threshold lossless_egress;
  Threshold lossy_egress;
  Cells queue_reserved;
  // The further limits of a lossless input.
  Cells headroom;
  Cells headroom_needed;  ///< at the worst packet size and timing
  Cells xon_offset;
};

/// Returns the maximum number of cells that the packets in a port's lookup queue can need. The
/// headroom must be able to hold these cells too.
Cells lookup_queue_cells(const BufferConfig& buffer, const PipelineConfig& pipeline,
                         const Framing& framing);

/// How a memory, or one slice of it, is divided. All the amounts are in cells.
struct CellBudget {
  Cells total = 0;
  Cells lane_buffers = 0;  ///< for the lanes that use credits
  Cells port_reserves = 0;
  Cells queue_reserves = 0;
  Cells reserved = 0;  ///< the three amounts above, plus the ingress reserves
  Cells headroom = 0;
  Cells shared = 0;  ///< what is left; negative if the memory is too small
};

/// How a switch's memory is divided among its slices, pools and connected ports. Reports call this
/// division the switch's ledger.
struct BufferPartition : CellBudget {
  /// The index of the memory that is in no pool. It follows the indices of the real pools, of which
  /// each priority has at most one at ingress and one at egress.
  static constexpr std::uint8_t kUnpooled = 2 * kEthernetPriorities;
  /// The index that stands for the egress pool of a priority that has none. Its size is unlimited.
  static constexpr std::uint8_t kNoPool = kUnpooled + 1;
  using PoolCells = std::array<Cells, kNoPool + 1>;
  using PoolOfPriority = std::array<std::uint8_t, kEthernetPriorities>;

  /// The division of one memory slice.
  struct Slice : CellBudget {
    PortId writers = 0;  ///< the number of ports that write to this slice
    /// The size of each pool, in the order of BufferConfig::pools. The entry at kUnpooled is
    /// negative if the pools do not fit.
    PoolCells pools{};
    Cells port_reserved = 0;  ///< per port
    std::int64_t descriptors = kUnlimited;
    std::int64_t descriptors_set_aside = 0;
  };

  BufferPartition(const BufferConfig& buffer, const PipelineConfig& pipeline,
                  const LinkConfig& link, const std::vector<PortConfig>& ports);

  /// Returns the free cells from which an output queue's dynamic threshold is computed, given the
  /// free cells of a packet's ingress and egress pools. A lossless packet may be stored in
  /// headroom, so only the egress pool counts for it, if its queue has one.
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
  // The next four vectors are indexed by port.
  std::vector<std::uint8_t> slice_of_port;
  std::vector<std::array<std::uint16_t, kEthernetPriorities>> profile_of;
  std::vector<LaneMask> pausable_lanes;
  /// The headroom of each port's lookup queue, which is not part of the packet memory.
  std::vector<Bytes> fifo_headroom_bytes;

  Bytes fifo_headroom_lacking_bytes = 0;  ///< the largest shortfall at any port

  /// Describes the division, as in "262,144 cells of 256 B = 320 reserved + 6,140 headroom +
  /// 255,684 shared".
  std::string text() const { return text_of(*this); }
  std::string text_of(const CellBudget& budget) const;
};

}  // namespace weft
