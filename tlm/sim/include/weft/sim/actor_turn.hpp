#pragma once

#include <weft/sim/footprint.hpp>
#include <weft/sim/window_queue.hpp>

namespace weft {

/// One decoupled actor's events in one window of time, including the events that the actor
/// schedules for itself during that window.
class ActorTurn {
 public:
  /// Advances the scheduler's time to the next instant that has events. Returns false if there is
  /// none.
  bool advance() {
    if (queue_.empty()) return false;
    events_ = queue_.pop_instant();
    now_ = events_.front().time();
    upcoming_.step();
    return true;
  }

  Picoseconds now() const { return events_.front().time(); }
  /// The events of the current instant, in order.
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
