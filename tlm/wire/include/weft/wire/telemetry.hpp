#pragma once

#include <array>
#include <optional>

#include <weft/wire/packet.hpp>

namespace weft {

/// In-band network telemetry, as HPCC has it: what each switch's output was doing as a packet left.
/// A packet keeps it as its payload block's transport header.
struct Telemetry {
  struct Hop {
    Picoseconds time = 0;
    Bytes sent_bytes = 0;  ///< on the wire, since time zero
    Bytes queue_bytes = 0;
    BitsPerSecond rate = 0;
    std::uint64_t link = 0;  ///< tells it from others, in place of the path identifier on the wire
  };

  static constexpr std::size_t kMaxHops = 5;
  /// A count, and 8 bytes a hop.
  static constexpr std::uint8_t kWireBytes = 2 + 8 * kMaxHops;

  static std::optional<Telemetry> of(const Packet& packet) {
    if (!packet.payload || packet.payload->transport_header.size() != sizeof(Telemetry))
      return std::nullopt;
    return packet.payload->get_transport_header<Telemetry>();
  }

  /// On a longer path, the last place goes to the last hop.
  void add(const Hop& hop) { hops[count < kMaxHops ? count++ : count - 1] = hop; }

  std::size_t count = 0;
  std::array<Hop, kMaxHops> hops{};
};

}  // namespace weft
