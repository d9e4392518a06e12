#pragma once

#include <array>
#include <optional>

#include <weft/wire/packet.hpp>

namespace weft {

/// In-band network telemetry, as HPCC uses it: the state of each switch's output port when the
/// packet left. A packet stores it as the transport header in its payload block.
struct Telemetry {
  /// What one switch reports.
  struct Hop {
    Picoseconds time = 0;
    Bytes sent_bytes = 0;  ///< on the wire, since time zero
    Bytes queue_bytes = 0;
    BitsPerSecond rate = 0;
    std::uint64_t link = 0;  ///< identifies the link; replaces the real header's path identifier
  };

  static constexpr std::size_t kMaxHops = 5;
  /// The size on the wire: a hop count, and 8 bytes per hop.
  static constexpr std::uint8_t kWireBytes = 2 + 8 * kMaxHops;

  static std::optional<Telemetry> of(const Packet& packet) {
    if (!packet.payload || packet.payload->transport_header.size() != sizeof(Telemetry))
      return std::nullopt;
    return packet.payload->get_transport_header<Telemetry>();
  }

  /// Records a hop. Once the list is full, each new hop replaces the last entry.
  void add(const Hop& hop) { hops[count < kMaxHops ? count++ : count - 1] = hop; }

  std::size_t count = 0;
  std::array<Hop, kMaxHops> hops{};
};

}  // namespace weft
