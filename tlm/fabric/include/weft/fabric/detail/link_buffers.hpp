#pragma once

#include <weft/fabric/fabric_plan.hpp>

namespace weft {

/// Returns the time from a full packet's first bit reaching a switch until the packet can start out
/// on a port of the same rate.
Picoseconds switch_transit_ps(const PipelineConfig& pipeline, const LinkConfig& link,
                              const Cable& cable);

/// The credit round trip of a link: the longest time from the start of a full packet until its
/// sender has the credits back. Times are given as bytes at the link's rate.
struct CreditLoop {
  /// `port` is the receiver's port. `transit_ps` runs from the packet's first bit arriving until
  /// the packet starts to leave the buffer.
  CreditLoop(const LinkConfig& link, const PortConfig& port, Picoseconds transit_ps);

  Bytes spacing_bytes;  ///< the wait while each lane sends its own credit update first
  /// The packet as it leaves the buffer, plus the update and a full frame ahead of the update.
  Bytes frames_in_progress_bytes;
  Bytes wire_bytes;      ///< the whole loop
  std::int64_t packets;  ///< the full packets that are sent during the loop
  std::int64_t blocks;   ///< the credits that those packets need
};

/// Sizes each `auto` lane buffer at a switch's end of a link, so that it covers the credit round
/// trip. `port` is the link as seen from `end`.
void size_lane_buffers(const FabricPlan& plan, PortRef end, PortConfig& port);

/// Warns of replay buffers, replay timers and Ethernet lane buffers that cannot keep their links at
/// line rate. Throws InputError for a buffer that cannot hold one packet.
void review_link_buffers(const Settings& settings, FabricPlan& plan);

}  // namespace weft
