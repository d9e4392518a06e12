#pragma once

// The fields of a data packet that a trimming switch reads and writes. On the wire they are encoded
// in the DSCP. A Packet has no spare room, so they reuse flags that otherwise only acknowledgements
// and NAKs have.

#include <weft/wire/packet.hpp>

namespace weft {

/// Marks a data packet as a retransmission.
inline void set_resent(PacketHeaders& packet) { packet.is_access_error = true; }
/// True if a data packet is a retransmission.
inline bool is_resent(const PacketHeaders& packet) { return packet.is_access_error; }

/// Records that the destination's own switch has trimmed the packet.
inline void set_trimmed_at_last_hop(PacketHeaders& packet) { packet.echoes_mark = true; }
/// True if the destination's own switch has trimmed the packet.
inline bool is_trimmed_at_last_hop(const PacketHeaders& packet) { return packet.echoes_mark; }

/// Trims a packet: removes its payload, leaves a frame of `frame_bytes`, and moves it to another
/// priority.
inline void trim_packet(Packet& packet, Bytes frame_bytes, Priority priority, bool is_at_last_hop) {
  if (is_at_last_hop) set_trimmed_at_last_hop(packet);
  packet.frame_bytes = static_cast<std::uint16_t>(frame_bytes);
  packet.payload_bytes = 0;
  packet.is_trimmed = true;
  packet.priority = priority;
  if (packet.moves_bytes()) packet.payload.edit().bytes.clear();
}

}  // namespace weft
