#pragma once

// What a switch that trims reads and writes in a data packet. On the wire these are values of the
// DSCP. A packet has no room to spare, so they lie in flags that otherwise only answers use.

#include <weft/wire/packet.hpp>

namespace weft {

inline void set_resent(PacketHeaders& packet) { packet.is_access_error = true; }
inline bool is_resent(const PacketHeaders& packet) { return packet.is_access_error; }

inline void set_trimmed_at_last_hop(PacketHeaders& packet) { packet.echoes_mark = true; }
inline bool is_trimmed_at_last_hop(const PacketHeaders& packet) { return packet.echoes_mark; }

/// Cuts a packet down to a frame of this size, which goes on in another priority.
inline void trim_packet(Packet& packet, Bytes frame_bytes, Priority priority, bool is_at_last_hop) {
  if (is_at_last_hop) set_trimmed_at_last_hop(packet);
  packet.frame_bytes = static_cast<std::uint16_t>(frame_bytes);
  packet.payload_bytes = 0;
  packet.is_trimmed = true;
  packet.priority = priority;
  if (packet.moves_bytes()) packet.payload.edit().bytes.clear();
}

}  // namespace weft
