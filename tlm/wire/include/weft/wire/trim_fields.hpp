#pragma once

// What a switch that trims reads and writes in a data packet. On the wire these are values of the
// DSCP. A packet has no room to spare, so they lie in flags that otherwise only answers use.

#include <weft/wire/packet.hpp>

namespace weft {

inline void set_resent(PacketHeaders& packet) { packet.is_access_error = true; }
inline bool is_resent(const PacketHeaders& packet) { return packet.is_access_error; }

inline void set_trimmed_at_last_hop(PacketHeaders& packet) { packet.echoes_mark = true; }
inline bool is_trimmed_at_last_hop(const PacketHeaders& packet) { return packet.echoes_mark; }

}  // namespace weft
