#pragma once

#include <fmt/format.h>

#include <weft/base/settings.hpp>

namespace weft {

/// Throws InputError if the buffer that `key` sizes is smaller than one full packet needs.
inline void require_room_for_packet(const Settings& settings, const std::string& key,
                                    Bytes buffer_bytes, Bytes packet_bytes) {
  if (buffer_bytes >= packet_bytes) return;
  throw settings.error(key, {fmt::format("{} B cannot hold one full packet", buffer_bytes),
                             fmt::format("use at least {}B, or lower link.mtu", packet_bytes)});
}

}  // namespace weft
