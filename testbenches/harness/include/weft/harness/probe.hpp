#pragma once

#include <vector>

#include <weft/link/event_wheel.hpp>

namespace weft {

/// Watches a run from between its events, so it costs the packets nothing and changes no result.
class Probe {
 public:
  virtual ~Probe() = default;

  /// Every event before `now` has run, and no other. The first look is at the start. Returns the
  /// later time of the next, or kNever.
  virtual Picoseconds look(Picoseconds now) = 0;
};

/// Runs the kernel for a wheel that is alone in it, and stops wherever a probe wants to look.
class Stepper {
 public:
  /// Which partitions run ahead of the kernel. `kOthers` is all but the first.
  enum class Lead : std::uint8_t { kNone, kOthers, kAll };

  Stepper(EventWheel& wheel, const std::vector<Probe*>& probes, Lead lead = Lead::kAll);

  void run_until(Picoseconds until_ps);

 private:
  struct Appointment {
    Probe* probe;
    Picoseconds time_ps;
  };

  EventWheel& wheel_;
  Lead lead_;
  std::vector<Appointment> appointments_;
};

}  // namespace weft
