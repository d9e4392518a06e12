#include "stall_watch.hpp"

namespace weft {

StallWatch::StallWatch(const sc_core::sc_module_name& name, EventWheel& wheel,
                       const FabricPlan& plan, const Network& network,
                       const FlowStatistics& statistics, Picoseconds stop_ps,
                       std::function<void()> on_stall)
    : sc_module(name),
      wheel_(wheel),
      network_(network),
      statistics_(statistics),
      stop_ps_(stop_ps),
      on_stall_(std::move(on_stall)),
      detector_(plan, network) {
  SC_HAS_PROCESS(StallWatch);
  SC_METHOD(look);
  sensitive << due_;
  dont_initialize();
  wheel.after_events([this] { look(); });
}

StallDetector& StallWatch::take_over() {
  is_watching_ = false;
  due_.cancel();
  return detector_;
}

void StallWatch::look() {
  const Picoseconds now = wheel_.now();
  if (!is_watching_ || now >= stop_ps_) return;
  const Picoseconds next_ps = wheel_.next_event_time();
  bool is_stalled = false;
  if (now >= detector_.next_look_ps()) {
    // A user's process may post at any time, so the next check must not wait for the wheel's next
    // event.
    is_stalled = detector_.has_stalled(now, statistics_.last_activity_ps(), now);
    if (is_stalled && !has_stalled()) {
      steps_at_stall_ = network_.activity().steps;
      on_stall_();
    }
  }
  due_.cancel();
  const Picoseconds look_ps = detector_.next_look_ps();
  if (!is_stalled && look_ps < std::min(next_ps, stop_ps_) && network_.has_queued_packets())
    due_.notify(to_sc_time(look_ps - now));
}

}  // namespace weft
