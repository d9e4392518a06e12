#pragma once

#include <algorithm>
#include <array>

#include <weft/wire/packet.hpp>

namespace weft {

/// The bytes of each lane that wait to be written to the host. A lossless priority is paused above
/// the buffer's size, may fill its headroom meanwhile, and resumes at half the size.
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

  /// Returns true if the priority is to resume.
  bool release(Lane lane, Bytes frame_bytes) {
    held_bytes_[lane] -= frame_bytes;
    if (!has_lane(paused_, lane) || held_bytes_[lane] > size_bytes_ / 2) return false;
    paused_ = without(paused_, lane_bit(lane));
    return true;
  }

  /// From 0 to 1, or more in headroom.
  double fill(Lane lane) const { return ratio(held_bytes_[lane], size_bytes_); }
  /// Of the fullest lane.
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
