#pragma once

#include <algorithm>
#include <array>

#include <weft/wire/packet.hpp>

namespace weft {

/// Counts the bytes of each lane that wait to be written to the host. A lossless priority is paused
/// when it exceeds the buffer's size, and may then fill its headroom. It resumes at half the size.
class ReceiveBuffer {
 public:
  enum class Admission : std::uint8_t { kAdmitted, kStartsPause, kDropped };

  ReceiveBuffer(Bytes size_bytes, Bytes headroom_bytes, LaneMask paused_when_full)
      : size_bytes_(size_bytes), headroom_bytes_(headroom_bytes), lossless_(paused_when_full) {}

  Admission admit(Lane lane, Bytes frame_bytes) {
    const Bytes held = held_bytes_[lane] + frame_bytes;
    if (held > size_bytes_ + (has_lane(lossless_, lane) ? headroom_bytes_ : 0))
      return Admission::kDropped;
    held_bytes_[lane] = held;
    peak_bytes_ = std::max(peak_bytes_, held);
    if (held <= size_bytes_ || has_lane(paused_, lane)) return Admission::kAdmitted;
    paused_ |= lane_bit(lane);
    return Admission::kStartsPause;
  }

  /// Frees a packet's space. Returns true if its priority is to resume.
  bool release(Lane lane, Bytes frame_bytes) {
    held_bytes_[lane] -= frame_bytes;
    if (!has_lane(paused_, lane) || held_bytes_[lane] > size_bytes_ / 2) return false;
    paused_ = without(paused_, lane_bit(lane));
    return true;
  }

  /// Returns how full a lane's buffer is: from 0 to 1, or above 1 while headroom is in use.
  double fill(Lane lane) const { return ratio(held_bytes_[lane], size_bytes_); }
  /// Returns the most bytes that any one lane has held.
  Bytes peak_bytes() const { return peak_bytes_; }

 private:
  Bytes size_bytes_;
  Bytes headroom_bytes_;
  Bytes peak_bytes_ = 0;
  LaneMask lossless_;
  LaneMask paused_ = 0;
  std::array<Bytes, kServiceLevels> held_bytes_{};
};

}  // namespace weft
