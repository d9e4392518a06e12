#pragma once

#include <weft/base/units.hpp>

namespace weft {

/// Tracks the pending event for a deadline that usually moves later. Events are never cancelled.
/// When an event arrives too early, the owner checks the real deadline and arms the timer again.
class Timer {
 public:
  /// True if the caller must schedule an event at `time`.
  bool arm(Picoseconds time) {
    if (time >= rings_at_ps_) return false;
    rings_at_ps_ = time;
    return true;
  }

  /// Call this when one of the timer's events arrives.
  void ring(Picoseconds now) {
    if (now >= rings_at_ps_) rings_at_ps_ = kNever;
  }

 private:
  Picoseconds rings_at_ps_ = kNever;
};

}  // namespace weft
