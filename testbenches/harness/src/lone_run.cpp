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

  /// The wheel runs on after the last flow, so that the audit can see every credit come back.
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

  /// How far a lone fabric runs ahead of the kernel. That only sets how often the kernel and the
  /// caller get a turn, so it is less for a fabric whose microsecond takes long.
  Picoseconds end_of_step(Picoseconds start_ps) const {
    constexpr Picoseconds kQuantumPs = 2 * kMicrosecond;
    constexpr std::int64_t kLinksForAQuantum = 8192;
    const std::int64_t links = bench_.plan().fabric.topology.link_count();
    const Picoseconds window_ps = bench_.partition_map().control_latency_ps();
    if (window_ps > kQuantumPs) return start_ps + kQuantumPs;
    const Picoseconds quantum_ps = kQuantumPs / divide_up(links, kLinksForAQuantum);
    return (start_ps + std::max(quantum_ps, window_ps)) / window_ps * window_ps;
  }

  /// A module of a user's own has its events in the kernel.
  Picoseconds next_time() const {
    if (bench_.network().is_self_contained() || !sc_core::sc_pending_activity())
      return wheel_.next_event_time();
    return std::min(wheel_.next_event_time(),
                    wheel_.now() + from_sc_time(sc_core::sc_time_to_pending_activity()));
  }

  /// Such a module may have a clock that never stops, so it is given only time enough to empty
  /// itself.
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
