#pragma once

#include <cstdint>

#include <weft/base/units.hpp>

namespace weft {

struct Telemetry;

/// What an acknowledgement tells a sender.
struct AckInfo {
  Picoseconds now = 0;
  Picoseconds sent_ps = 0;    ///< when the packet that it answers started out
  Bytes acked_bytes = 0;      ///< payload that is newly acknowledged, with no gap before it
  bool is_marked = false;     ///< that packet met congestion
  std::uint16_t entropy = 0;  ///< of that packet, and so its path

  /// Null unless the scheme `uses_telemetry`. It lasts only for the call.
  const Telemetry* telemetry = nullptr;
  Bytes in_flight_bytes = 0;  ///< what is still unacknowledged

  // Only Ultra Ethernet tells these. Its `acked_bytes` counts headers too, and passes over gaps.
  Picoseconds service_ps = 0;  ///< how long the receiver took to answer
  bool is_timed = true;        ///< false if it is not known which copy of the packet it answers
  int penalty = 0;             ///< from a receiver that is falling behind: up to 127

  Picoseconds round_trip_ps() const { return now - sent_ps - service_ps; }
};

/// A sender has found that it must send something again.
struct LossInfo {
  enum class Sign : std::uint8_t {
    kNak,
    kOvertaken,  ///< later packets arrived, and the reorder window has passed
    kTimeout,
    kTrim,         ///< a switch cut the packet down to its headers
    kLastHopTrim,  ///< the receiver's own switch did, which no other path avoids
  };

  Picoseconds now = 0;
  Sign sign = Sign::kNak;
  std::uint16_t entropy = 0;  ///< of the first packet that is to be repeated
  Picoseconds sent_ps = 0;    ///< after a timeout or a trim: about when that packet started out

  // Only Ultra Ethernet tells these.
  Bytes bytes = 0;            ///< of that packet
  Bytes in_flight_bytes = 0;  ///< without it
  bool is_marked = false;     ///< of a trimmed one: it met congestion before
};

}  // namespace weft
