#pragma once

#include <vector>

#include <weft/link/event_wheel.hpp>

namespace weft {

/// Observes a run between its events, so it does not slow the packets and changes no result.
class Probe {
 public:
  virtual ~Probe() = default;

  /// Called when exactly the events before `now` have run. The first call is at the start of the
  /// run. Returns the time of the next call, which must be later than `now`, or kNever.
  virtual Picoseconds look(Picoseconds now) = 0;
};

/// Runs the SystemC kernel when an EventWheel is alone in it, and stops whenever a probe is due.
class Stepper {
 public:
  /// Which partitions may run ahead of the kernel. `kOthers` is all but the first.
  enum class Lead : std::uint8_t { kNone, kOthers, kAll };

  Stepper(EventWheel& wheel, const std::vector<Probe*>& probes, Lead lead = Lead::kAll);

  void run_until(Picoseconds until_ps);

 private:
  struct DueProbe {
    Probe* probe;
    Picoseconds time_ps;
  };

  EventWheel& wheel_;
  Lead lead_;
  std::vector<DueProbe> probes_;
};

}  // namespace weft
