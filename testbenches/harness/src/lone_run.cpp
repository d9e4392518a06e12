#include <weft/harness/testbench.hpp>

#include "stall_watch.hpp"

namespace weft {

/// Drives the kernel for a testbench that is alone in it.
class LoneRun {
 public:
  LoneRun(Testbench& bench, const std::vector<Probe*>& probes)
      : bench_(bench),
        wheel_(bench.wheel()),
        detector_(bench.stall_watch_->take_over()),
        stepper_(wheel_, probes,
                 bench.mirror_                         ? Lead::kNone
                 : bench.network().is_self_contained() ? Lead::kAll
                                                       : Lead::kOthers) {
    if (!bench.mirror_) bench.network().run_alone();
  }

  /// The run continues after the last flow, so that the audit can see every credit come back.
  Result run(const std::function<bool()>& carry_on) {
    const Picoseconds stop_ps = bench_.plan().stop_ps;
    for (Picoseconds next_ps = next_time(); wheel_.now() < stop_ps && !has_drained(next_ps);
         next_ps = next_time()) {
      if (carry_on && !carry_on()) return bench_.result(Status::kInterrupted);
      if (bench_.cannot_go_on()) return bench_.result();
      if (next_ps == kNever || has_stalled(next_ps)) return bench_.result(Status::kStalled);
      stepper_.run_until(std::min({stop_ps, detector_.next_look_ps(), end_of_step(next_ps)}));
    }
    return bench_.result();
  }

 private:
  using Lead = Stepper::Lead;

  /// Returns the time up to which the fabric may run ahead of the kernel. This only sets how often
  /// the kernel and the caller get control. A large fabric takes long to simulate, so its steps are
  /// shorter.
  Picoseconds end_of_step(Picoseconds start_ps) const {
    constexpr Picoseconds kQuantumPs = 2 * kMicrosecond;
    constexpr std::int64_t kLinksPerQuantum = 8192;
    const std::int64_t links = bench_.plan().fabric.topology.link_count();
    const Picoseconds window_ps = bench_.partition_map().control_latency_ps();
    if (window_ps > kQuantumPs) return start_ps + kQuantumPs;
    const Picoseconds quantum_ps = kQuantumPs / divide_up(links, kLinksPerQuantum);
    return (start_ps + std::max(quantum_ps, window_ps)) / window_ps * window_ps;
  }

  /// Returns the time of the next event. A user's own module has its events in the kernel, and not
  /// in the wheel.
  Picoseconds next_time() const {
    if (bench_.network().is_self_contained() || !sc_core::sc_pending_activity())
      return wheel_.next_event_time();
    return std::min(wheel_.next_event_time(),
                    wheel_.now() + from_sc_time(sc_core::sc_time_to_pending_activity()));
  }

  /// True if the traffic is done and nothing is left to run. A user's own module may have a clock
  /// that never stops, so it gets only a limited time in which to drain.
  bool has_drained(Picoseconds next_ps) {
    if (wheel_.next_event_time() != kNever || !bench_.is_done()) {
      idle_since_ps_ = kNever;
      return false;
    }
    idle_since_ps_ = std::min(idle_since_ps_, wheel_.now());
    return next_ps > idle_since_ps_ + detector_.patience_ps();
  }

  bool has_stalled(Picoseconds next_ps) {
    return wheel_.now() >= detector_.next_look_ps() &&
           detector_.has_stalled(wheel_.now(), bench_.statistics().last_activity_ps(), next_ps);
  }

  Testbench& bench_;
  EventWheel& wheel_;
  StallDetector& detector_;
  Stepper stepper_;
  Picoseconds idle_since_ps_ = kNever;
};

Result run_alone(Testbench& bench, const std::function<bool()>& carry_on,
                 const std::vector<Probe*>& probes) {
  return LoneRun(bench, probes).run(carry_on);
}

}  // namespace weft
