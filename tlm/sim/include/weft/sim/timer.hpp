#pragma once

#include <weft/base/units.hpp>

namespace weft {

/// Keeps one live event for a deadline that mostly moves later. Events are never cancelled: the
/// owner lets an early one ring, looks at the real deadline and arms again.
class Timer {
 public:
  /// True if the caller must schedule an event at `time`.
  bool arm(Picoseconds time) {
    if (time >= rings_at_ps_) return false;
    rings_at_ps_ = time;
    return true;
  }

  /// To be called when one of the events arrives.
  void ring(Picoseconds now) {
    if (now >= rings_at_ps_) rings_at_ps_ = kNever;
  }

 private:
  Picoseconds rings_at_ps_ = kNever;
};

}  // namespace weft
