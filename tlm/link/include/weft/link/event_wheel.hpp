#pragma once

#include <exception>
#include <functional>
#include <vector>

#include <systemc>

#include <weft/base/released.hpp>
#include <weft/sim/partitions.hpp>

namespace weft {

/// Connects a Scheduler to the SystemC kernel. It runs all events from one SC_METHOD, which is far
/// faster than a process or an sc_event per port. The kernel still owns time: each event runs at
/// its exact time, after the other processes of that instant, unless the wheel is allowed to run
/// ahead.
class EventWheel : public sc_core::sc_module,
                   private TimeKeeper,
                   public Scheduler,
                   public ReleasedMembers<EventWheel> {
 public:
  /// Throws InputError unless the kernel's time resolution is the default of one picosecond.
  explicit EventWheel(const sc_core::sc_module_name& name);

  /// The simulation's partitions. The wheel is itself the scheduler of partition 0, and also runs
  /// the others.
  Partitions& partitions() { return partitions_; }
  /// The time of the next event in any partition.
  Picoseconds next_event_time() const { return partitions_.next_event_time(); }

  /// Temporal decoupling: lets events before `time` run without waiting for the kernel. Results are
  /// the same, provided that nothing outside the wheel acts on the fabric before that time.
  void allow_run_ahead_until(Picoseconds time) { run_ahead_until_ps_ = time; }
  /// Like `allow_run_ahead_until`, for every partition but partition 0. Only partition 0 has
  /// modules with SystemC processes.
  void allow_others_ahead_until(Picoseconds time) { others_ahead_until_ps_ = time; }

  /// Calls `sc_start`. An InputError thrown by an event reaches the caller as an InputError, not as
  /// an sc_report.
  void run_kernel_until(Picoseconds time);

  /// Events at or after `time` never run.
  void stop_at(Picoseconds time) { stop_ps_ = time; }

  /// Registers a function to call after each batch of events. It must not change the model.
  void after_events(std::function<void()> call) { watchers_.push_back(std::move(call)); }

  /// Registers a function to call once in each period that has events, before the period's first
  /// event, with all partitions stopped. The times of the calls do not depend on how the fabric is
  /// partitioned.
  void at_checkpoints(Picoseconds period_ps, std::function<void()> call);

 private:
  Picoseconds current_time() const override;
  void wake_for(Picoseconds time) override;
  void drain();
  void run_events(Picoseconds end_ps, Picoseconds horizon_ps);

  Partitions partitions_{*this};
  sc_core::sc_event wake_;
  Picoseconds run_ahead_until_ps_ = 0;
  Picoseconds others_ahead_until_ps_ = 0;
  Picoseconds stop_ps_ = kNever;
  Picoseconds checkpoint_ps_ = kNever;
  Picoseconds checkpoint_period_ps_ = 0;
  std::function<void()> at_checkpoint_;
  int deltas_yielded_ = 0;
  std::exception_ptr input_error_;
  std::vector<std::function<void()>> watchers_;
};

/// Converts picoseconds to SystemC's time.
inline sc_core::sc_time to_sc_time(Picoseconds time) {
  return sc_core::sc_time::from_value(static_cast<sc_core::sc_time::value_type>(time));
}

/// Like `to_sc_time`, but far faster, and it writes no state that threads share. It is exact for a
/// link's delay: a delay of less than an hour fits a double exactly.
inline sc_core::sc_time link_delay(Picoseconds delay_ps) {
  static const sc_core::sc_time picosecond = to_sc_time(1);
  return picosecond * static_cast<double>(delay_ps);
}

/// Converts SystemC's time to picoseconds.
inline Picoseconds from_sc_time(const sc_core::sc_time& time) {
  return static_cast<Picoseconds>(time.value());
}

}  // namespace weft
