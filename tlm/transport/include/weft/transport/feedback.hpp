#pragma once

#include <cstdint>

#include <weft/base/units.hpp>

namespace weft {

/// What an acknowledgement tells a sender.
struct AckInfo {
  Picoseconds now = 0;
  Picoseconds sent_ps = 0;    ///< when the packet that it answers started out
  Bytes acked_bytes = 0;      ///< payload that is newly acknowledged, with no gap before it
  bool is_marked = false;     ///< that packet met congestion
  std::uint16_t entropy = 0;  ///< of that packet, and so its path

  Picoseconds round_trip_ps() const { return now - sent_ps; }
};

/// A sender has found that it must send something again.
struct LossInfo {
  enum class Sign : std::uint8_t {
    kNak,
    kOvertaken,  ///< later packets arrived, and the reorder window has passed
    kTimeout,
  };

  Picoseconds now = 0;
  Sign sign = Sign::kNak;
  std::uint16_t entropy = 0;  ///< of the first packet that is to be repeated
};

}  // namespace weft
