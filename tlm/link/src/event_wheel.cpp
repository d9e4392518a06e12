#include <algorithm>

#include <weft/base/error.hpp>
#include <weft/link/event_wheel.hpp>

namespace weft {
namespace {

/// Without this limit, two wheels in one simulation would yield to each other for ever.
constexpr int kMaxDeltasYielded = 64;

}  // namespace

EventWheel::EventWheel(const sc_core::sc_module_name& name)
    : sc_module(name), Scheduler(static_cast<TimeKeeper&>(*this)) {
  if (sc_core::sc_time(1, sc_core::SC_PS).value() != 1) {
    throw InputError({}, "SystemC's time resolution is " + to_sc_time(1).to_string(),
                     "leave it at 1 ps, in which Weft counts");
  }
  SC_HAS_PROCESS(EventWheel);
  SC_METHOD(drain);
  sensitive << wake_;
}

Picoseconds EventWheel::current_time() const { return from_sc_time(sc_core::sc_time_stamp()); }

void EventWheel::wake_for(Picoseconds time) {
  // No notification is needed before the simulation starts, since every method runs once at time
  // zero.
  if (!sc_core::sc_start_of_simulation_invoked() || current_time() >= stop_ps_) return;
  wake_.notify(to_sc_time(std::min(time, stop_ps_) - current_time()));
}

void EventWheel::run_kernel_until(Picoseconds time) {
  try {
    sc_core::sc_start(to_sc_time(time - current_time()));
  } catch (const sc_core::sc_report&) {
    if (input_error_) std::rethrow_exception(input_error_);
    throw;
  }
  if (partitions_.has_open_window()) run_events(std::min(current_time(), stop_ps_), 0);
}

void EventWheel::at_checkpoints(Picoseconds period_ps, std::function<void()> call) {
  checkpoint_ps_ = checkpoint_period_ps_ = period_ps;
  at_checkpoint_ = std::move(call);
}

void EventWheel::drain() {
  // Yield to the other processes of this instant. A message that a user's process posts now then
  // joins this instant's events, whichever process the kernel happens to run first.
  if (sc_core::sc_pending_activity_at_current_time() && ++deltas_yielded_ < kMaxDeltasYielded) {
    wake_.notify(sc_core::SC_ZERO_TIME);
    return;
  }
  deltas_yielded_ = 0;
  const Picoseconds start_ps = current_time();
  if (start_ps >= checkpoint_ps_) {
    if (partitions_.has_open_window()) run_events(start_ps, 0);
    checkpoint_ps_ = (start_ps / checkpoint_period_ps_ + 1) * checkpoint_period_ps_;
    at_checkpoint_();
  }
  const Picoseconds limit_ps = std::min({start_ps + kSecond, checkpoint_ps_, stop_ps_});
  run_events(std::min(std::max(start_ps + 1, run_ahead_until_ps_), limit_ps),
             std::min(others_ahead_until_ps_, limit_ps));
}

void EventWheel::run_events(Picoseconds end_ps, Picoseconds horizon_ps) {
  try {
    partitions_.run_until(end_ps, horizon_ps);
  } catch (const InputError&) {
    input_error_ = std::current_exception();
    throw;
  }
  wake_.cancel();
  if (const Picoseconds next_ps = next_event_time(); next_ps != kNever) wake_for(next_ps);
  for (const auto& watcher : watchers_) watcher();
}

}  // namespace weft
