#include "queue_watchdogs.hpp"

namespace weft {

void QueueWatchdogs::run(PortId egress, Picoseconds now) {
  Port& output = shell_.port(egress);
  for (Lane lane = 0; lane < static_cast<Lane>(lanes_); ++lane) {
    Watchdog& each = watchdog(egress, lane);
    const auto judge = [&] {
      return each.judge(config_, has_lane(manager_.queues().backlog(egress), lane),
                        output.is_paused(lane), now);
    };
    for (auto verdict = judge(); verdict != Watchdog::Verdict::kKeep; verdict = judge()) {
      output.counters().watchdog_trips += verdict == Watchdog::Verdict::kTrip ? 1 : 0;
      manager_.discard(egress, lane, QueueEnd::kHead,
                       config_.restore_ps ? DropCause::kWatchdog : DropCause::kLifetime, now);
    }
    if (timers_[egress].arm(each.next_look()))
      shell_.schedule(each.next_look(), egress, kWatchdogDue);
  }
}

}  // namespace weft
