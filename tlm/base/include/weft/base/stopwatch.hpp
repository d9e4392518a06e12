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

}  // namespace weft
