#pragma once

#include <vector>

#include <systemc>

#include <weft/link/event_queue.hpp>

namespace weft {

class EventClient {
 public:
  virtual ~EventClient() = default;

  /// Gets all of its events for one instant together, so that it can treat them as simultaneous.
  virtual void on_events(Picoseconds now, const std::vector<Event>& events) = 0;

  // A large fabric spends most of its time waiting for memory. These warn of an event some way off
  // and again when it is close, so that the client can prefetch first what the event names and then
  // what that leads to. They must change nothing.
  virtual void prefetch_early(const Event& /*event*/) const {}
  virtual void prefetch_late(const Event& /*event*/) const {}
};

/// Runs the events of a whole fabric from one SC_METHOD, which is far faster than a process or an
/// sc_event for each port. The kernel still owns time: each event runs at its exact time, after the
/// other processes of that instant, unless the wheel has been allowed to run ahead.
class EventWheel : public sc_core::sc_module {
 public:
  /// Throws InputError unless the kernel's time resolution is its default, a picosecond.
  explicit EventWheel(const sc_core::sc_module_name& name);

  /// At one instant, clients run in the order in which they were added.
  ClientId add_client(EventClient& client);

  void schedule(const Event& event) {
    queue_.push(event);
    if (!draining_) wake_for(event.time());
  }

  /// The model's time, which may be ahead of the kernel's while events run.
  Picoseconds now() const { return draining_ ? now_ps_ : kernel_time(); }

  /// The time from which TLM delays count.
  Picoseconds kernel_time() const {
    return draining_ ? kernel_ps_ : static_cast<Picoseconds>(sc_core::sc_time_stamp().value());
  }

  Picoseconds next_event_time() const { return queue_.next_time(); }

  /// Lets events before `time` run without waiting for the kernel. Results are the same, provided
  /// that nothing outside the wheel acts on the fabric before that time.
  void allow_run_ahead_until(Picoseconds time) { run_ahead_until_ps_ = time; }

  /// Events at or after `time` never run.
  void stop_at(Picoseconds time) { stop_ps_ = time; }

 private:
  void drain();
  void prefetch_upcoming();
  void wake_for(Picoseconds time);

  EventQueue queue_;
  std::vector<EventClient*> clients_;
  std::vector<Event> batch_;
  sc_core::sc_event wake_;
  Picoseconds now_ps_ = 0;
  Picoseconds kernel_ps_ = 0;
  Picoseconds run_ahead_until_ps_ = 0;
  Picoseconds stop_ps_ = kNever;
  int deltas_yielded_ = 0;
  bool draining_ = false;
};

inline sc_core::sc_time to_sc_time(Picoseconds time) {
  return sc_core::sc_time::from_value(static_cast<sc_core::sc_time::value_type>(time));
}

inline Picoseconds from_sc_time(const sc_core::sc_time& time) {
  return static_cast<Picoseconds>(time.value());
}

}  // namespace weft
