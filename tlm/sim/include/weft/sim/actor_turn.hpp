#pragma once

#include <weft/sim/footprint.hpp>
#include <weft/sim/window_queue.hpp>

namespace weft {

/// One decoupled actor's events in one window of time, with those that it adds as it goes.
class ActorTurn {
 public:
  /// Moves the scheduler's time on to the next instant that has events. False if there is none.
  bool advance() {
    if (queue_.empty()) return false;
    events_ = queue_.pop_instant();
    now_ = events_.front().time();
    upcoming_.step();
    return true;
  }

  Picoseconds now() const { return events_.front().time(); }
  /// Of this instant, in order.
  EventSpan events() const { return events_; }

 private:
  friend class LogicalProcesses;

  explicit ActorTurn(Picoseconds& now) : now_(now) {}

  Picoseconds& now_;
  EventSpan events_;
  PacedPrefetch upcoming_;
  WindowQueue queue_;
};

}  // namespace weft
