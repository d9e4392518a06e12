#pragma once

#include <weft/fabric/fabric_plan.hpp>

namespace weft {

/// From a full packet's first bit reaching a switch's port until it can start out at the same rate.
Picoseconds switch_transit_ps(const PipelineConfig& pipeline, const LinkConfig& link,
                              const Cable& cable);

/// The longest from a full packet's start until its sender has the credits for it back, in
/// bytes of wire time. `port` is the receiver's.
struct CreditLoop {
  /// `transit_ps` is from the packet's first bit arriving until it starts to leave the buffer.
  CreditLoop(const LinkConfig& link, const PortConfig& port, Picoseconds transit_ps);

  Bytes spacing_bytes;  ///< each lane may send an update before this one's
  /// The packet as it leaves, and the update behind a full frame.
  Bytes frames_in_progress_bytes;
  Bytes wire_bytes;
  std::int64_t packets;  ///< the full ones that are sent in that time
  std::int64_t blocks;   ///< and their credits
};

/// Where a switch's end of a link has an `auto` lane buffer, and so no blocks yet, gives it enough
/// for the loop. `port` is the link as seen from `end`.
void size_lane_buffers(const FabricPlan& plan, PortRef end, PortConfig& port);

/// Warns of replay buffers, replay timers and Ethernet lane buffers that cannot keep their links at
/// line rate. Throws InputError for a buffer that cannot hold a packet.
void review_link_buffers(const Settings& settings, FabricPlan& plan);

}  // namespace weft
