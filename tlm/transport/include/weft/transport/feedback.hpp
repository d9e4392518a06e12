#pragma once

#include <cstdint>

#include <weft/base/units.hpp>

namespace weft {

struct Telemetry;

/// What an acknowledgement reports to a sender's congestion control and path selector.
struct AckInfo {
  Picoseconds now = 0;
  Picoseconds sent_ps = 0;    ///< when the acknowledged packet was sent
  Bytes acked_bytes = 0;      ///< newly acknowledged payload, with no gap before it
  bool is_marked = false;     ///< the acknowledged packet had a congestion mark
  std::uint16_t entropy = 0;  ///< the acknowledged packet's entropy, which identifies its path

  /// Null unless the scheme `uses_telemetry`. The pointer is valid only during the call.
  const Telemetry* telemetry = nullptr;
  Bytes in_flight_bytes = 0;  ///< what is still unacknowledged

  // Only Ultra Ethernet sets the next three. Its `acked_bytes` also counts headers, and data beyond
  // a gap.
  Picoseconds service_ps = 0;  ///< how long the receiver took to acknowledge
  bool is_timed = true;        ///< false if it is unknown which copy of the packet is acknowledged
  int penalty = 0;             ///< 0 to 127; raised by a receiver that is falling behind

  Picoseconds round_trip_ps() const { return now - sent_ps - service_ps; }
};

/// Reports that a sender must retransmit a packet.
struct LossInfo {
  /// How the loss was detected.
  enum class Sign : std::uint8_t {
    kNak,
    kOvertaken,  ///< later packets arrived, and the reorder window has passed
    kTimeout,
    kTrim,         ///< a switch removed the packet's payload
    kLastHopTrim,  ///< the receiver's own switch trimmed it, so no other path would help
  };

  Picoseconds now = 0;
  Sign sign = Sign::kNak;
  std::uint16_t entropy = 0;  ///< that of the first packet to be retransmitted
  Picoseconds sent_ps = 0;    ///< after a timeout or a trim: about when that packet was sent

  // Only Ultra Ethernet sets the rest.
  Bytes bytes = 0;            ///< the lost packet's size
  Bytes in_flight_bytes = 0;  ///< not counting the lost packet
  bool is_marked = false;     ///< a trimmed packet already had a congestion mark
};

}  // namespace weft
