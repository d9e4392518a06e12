#pragma once

#include <weft/base/units.hpp>

namespace weft {

/// Adds up the time for which a condition holds.
class Stopwatch {
 public:
  void set(bool running, Picoseconds now) {
    if (running == (since_ps_ != kNever)) return;
    total_ps_ = elapsed(now);
    since_ps_ = running ? now : kNever;
  }

  Picoseconds elapsed(Picoseconds now) const {
    return since_ps_ < now ? total_ps_ + now - since_ps_ : total_ps_;
  }

  bool running() const { return since_ps_ != kNever; }

 private:
  Picoseconds since_ps_ = kNever;
  Picoseconds total_ps_ = 0;
};

/// Keeps one live event for a deadline that mostly moves later. Events are never cancelled: the
/// owner lets an early one ring, looks at the real deadline and arms again.
class Alarm {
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
