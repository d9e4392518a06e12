#include <algorithm>

#include <weft/harness/probe.hpp>

namespace weft {

Stepper::Stepper(EventWheel& wheel, const std::vector<Probe*>& probes, Lead lead)
    : wheel_(wheel), lead_(lead) {
  for (Probe* probe : probes) probes_.push_back({probe, probe->look(wheel.now())});
}

void Stepper::run_until(Picoseconds until_ps) {
  do {
    Picoseconds step_ps = until_ps;
    for (const DueProbe& next : probes_) step_ps = std::min(step_ps, next.time_ps);
    if (lead_ == Lead::kAll) wheel_.allow_run_ahead_until(step_ps);
    if (lead_ == Lead::kOthers) wheel_.allow_others_ahead_until(step_ps);
    wheel_.run_kernel_until(step_ps);
    for (auto& [probe, time_ps] : probes_) {
      if (time_ps == step_ps) time_ps = probe->look(step_ps);
    }
  } while (wheel_.now() < until_ps);
}

}  // namespace weft
