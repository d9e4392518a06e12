#pragma once

#include <vector>

#include <systemc>

#include <weft/sim/calendar_queue.hpp>
#include <weft/sim/logical_processes.hpp>

namespace weft {

/// Runs the events of a whole fabric from one SC_METHOD, which is far faster than a process or an
/// sc_event for each port. The kernel still owns time: each event runs at its exact time, after the
/// other processes of that instant, unless the wheel has been allowed to run ahead.
class EventWheel : public sc_core::sc_module {
 public:
  /// Throws InputError unless the kernel's time resolution is its default, a picosecond.
  explicit EventWheel(const sc_core::sc_module_name& name);

  /// At one instant, clients run in the order in which they were added.
  ClientId add_client(EventClient& client);

  void schedule(Event event) {
    if (event.time() < near_ps_ && processes_.has(event.client())) return processes_.push(event);
    enqueue(event);
  }

  /// The model's time, which may be ahead of the kernel's while events run.
  Picoseconds now() const { return draining_ ? now_ps_ : kernel_time(); }

  /// The time from which TLM delays count.
  Picoseconds kernel_time() const {
    return draining_ ? kernel_ps_ : static_cast<Picoseconds>(sc_core::sc_time_stamp().value());
  }

  /// The annotation for a TLM call about `time`, which is less than an hour ahead.
  sc_core::sc_time delay_until(Picoseconds time) const {
    return picosecond_ * static_cast<double>(time - kernel_time());  // from_value is not inline
  }

  Picoseconds next_event_time() const {
    return std::min(queue_.next_time(), processes_.next_time());
  }

  /// Lets events before `time` run without waiting for the kernel. Results are the same, provided
  /// that nothing outside the wheel acts on the fabric before that time.
  void allow_run_ahead_until(Picoseconds time) { run_ahead_until_ps_ = time; }

  /// Lets `count` clients, from `first` on, run apart while the wheel is ahead of the kernel. Time
  /// then moves in spans of `lookahead_ps`: the other clients run through a span in order, and then
  /// each of these by itself. Results are the same, provided that whatever passes to or from one of
  /// these takes that long, or follows a `catch_up`. Only the first call has an effect.
  void run_apart(ClientId first, ClientId count, Picoseconds lookahead_ps);

  /// Makes `run_apart` do nothing, for the sake of something that watches several clients.
  void keep_strict_order() { may_run_apart_ = false; }

  /// Brings the clients that run apart up to the present, for another to act on them at once.
  void catch_up();

  /// Events at or after `time` never run.
  void stop_at(Picoseconds time) { stop_ps_ = time; }

 private:
  [[gnu::noinline]] void enqueue(Event event);
  void drain();
  void run_in_order(Picoseconds end_ps);
  void warn_upcoming();
  void wake_for(Picoseconds time);

  Picoseconds now_ps_ = 0;
  Picoseconds kernel_ps_ = 0;
  Picoseconds near_ps_ = 0;  ///< a later event waits in the queue, even if its client runs apart
  sc_core::sc_time picosecond_{1, sc_core::SC_PS};
  bool draining_ = false;
  bool may_run_apart_ = true;
  LogicalProcesses processes_;
  CalendarQueue queue_;
  std::vector<EventClient*> clients_;
  std::vector<Event> batch_;
  sc_core::sc_event wake_;
  Picoseconds lookahead_ps_ = 0;  ///< 0 if no client runs apart
  Picoseconds window_start_ps_ = 0;
  ClientId first_apart_ = 0;
  Picoseconds run_ahead_until_ps_ = 0;
  Picoseconds stop_ps_ = kNever;
  int deltas_yielded_ = 0;
};

inline sc_core::sc_time to_sc_time(Picoseconds time) {
  return sc_core::sc_time::from_value(static_cast<sc_core::sc_time::value_type>(time));
}

inline Picoseconds from_sc_time(const sc_core::sc_time& time) {
  return static_cast<Picoseconds>(time.value());
}

}  // namespace weft
