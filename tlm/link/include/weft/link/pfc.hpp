#pragma once

#include <algorithm>
#include <array>

#include <weft/wire/control_frames.hpp>

namespace weft {

/// The sending half of PFC. It turns the set of priorities that a buffer wants paused into pause
/// frames, and refreshes a pause for as long as it is wanted.
class PauseGenerator {
 public:
  PauseGenerator(std::uint16_t quanta, Picoseconds refresh_ps)
      : quanta_(quanta), refresh_ps_(refresh_ps) {}

  /// True if a pause frame is due. A request that is withdrawn before its frame is sent needs no
  /// frame.
  bool has_frame(LaneMask wanted, Picoseconds now) const {
    return wanted != in_force_ || now >= refresh_at_ps_;
  }

  /// True if no pause is in force. No frame is then due until some priority is wanted.
  bool is_quiet() const { return in_force_ == 0; }

  /// Makes the next frame. Every frame restates all the pauses in force, so one timer refreshes
  /// them all.
  PauseFrame take_frame(LaneMask wanted, Picoseconds now) {
    PauseFrame frame;
    frame.enabled = wanted | in_force_;
    for (LaneMask rest = wanted; rest != 0; rest = without_lowest(rest))
      frame.quanta[lowest_lane(rest)] = quanta_;
    in_force_ = wanted;
    refresh_at_ps_ = in_force_ == 0 ? kNever : now + refresh_ps_;
    return frame;
  }

  Picoseconds refresh_at() const { return refresh_at_ps_; }

 private:
  LaneMask in_force_ = 0;
  std::uint16_t quanta_;
  Picoseconds refresh_at_ps_ = kNever;
  Picoseconds refresh_ps_;
};

/// The receiving half of PFC. It pauses a transmitter's priorities for the times that pause frames
/// give.
class PauseTimer {
 public:
  explicit PauseTimer(BitsPerSecond rate) : rate_(rate) {}

  /// Starts a pause. The new time replaces whatever is left of the previous pause.
  void load(Lane priority, std::uint16_t quanta, Picoseconds now) {
    until_ps_[priority] = now + time_to_send(quanta * kPauseQuantumBytes, rate_);
  }

  LaneMask paused(Picoseconds now) const {
    LaneMask lanes = 0;
    for (Lane priority = 0; priority < kEthernetPriorities; ++priority) {
      if (now < until_ps_[priority]) lanes |= lane_bit(priority);
    }
    return lanes;
  }

  Picoseconds next_expiry(Picoseconds now) const {
    Picoseconds earliest = kNever;
    for (const Picoseconds until : until_ps_) {
      if (until > now) earliest = std::min(earliest, until);
    }
    return earliest;
  }

  Picoseconds left(Lane priority, Picoseconds now) const {
    return std::max<Picoseconds>(0, until_ps_[priority] - now);
  }

 private:
  BitsPerSecond rate_;
  std::array<Picoseconds, kEthernetPriorities> until_ps_{};
};

/// Both halves of a port's PFC.
struct PfcBlock : PauseGenerator, PauseTimer {
  PfcBlock(std::uint16_t quanta, std::uint16_t refresh_quanta, BitsPerSecond rate)
      : PauseGenerator(quanta, time_to_send(refresh_quanta * kPauseQuantumBytes, rate)),
        PauseTimer(rate) {}
};

}  // namespace weft
