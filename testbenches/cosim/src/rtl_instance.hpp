#pragma once

#include <optional>
#include <string>
#include <vector>

#include <weft/base/clock.hpp>

#include "pin_binder.hpp"
#include "recorder.hpp"

namespace weft {

class Scheduler;

/// One instance of a design in a fabric. It runs the design's clocks and resets, and keeps its
/// first failure. After a failure the RTL stops, and edges do nothing.
///
/// The instance has a time of its own, which its waveform shows. Edge N of a clock is N periods
/// after the start of the reset. Cycles are counted on the first clock that was added.
class RtlInstance : public PinBinder {
 public:
  struct Failure {
    std::int64_t cycle;
    Picoseconds time_ps;  ///< in the fabric's time
    std::string message;
    std::string waveform;   ///< an FST file, or empty
    bool is_stall = false;  ///< the design broke no rule, but does not answer
  };

  /// `window_cycles` is the length of a failure's waveform. With 0, no waveform is kept.
  RtlInstance(const Design& design, std::int64_t window_cycles)
      : PinBinder(design), window_cycles_(window_cycles) {}

  // Before the start.

  /// Adds a clock, or changes the frequency of a pin that is already a clock. Throws ValueError if
  /// there are too many clocks.
  void set_clock(const Pin& pin, Hertz frequency);
  /// Adds a reset. The pin is driven with 0 during the reset, so pass an active-high pin inverted.
  void set_reset(const Pin& active_low);
  /// Returns the index of the clock on a pin. `own` is the design's own name for the pin.
  std::optional<std::size_t> find_clock(const std::string& own) const;
  bool is_reset(const std::string& own) const;
  std::size_t clock_count() const { return clocks_.size(); }
  const Pin& clock_pin(std::size_t clock) const { return clocks_[clock].pin; }
  /// The number of a clock's next edge.
  std::int64_t next_edge(std::size_t clock) const { return clocks_[clock].next_edge; }
  /// The reset pins, each of which is driven with 0 during the reset.
  const std::vector<Pin>& resets() const { return resets_; }
  Hertz frequency(std::size_t clock = 0) const { return clocks_[clock].frequency; }

  // Clocking.

  /// Holds the resets for this many cycles of the slowest clock. It may be called again. The
  /// scheduler gives the time of a failure.
  void reset(const Scheduler& scheduler, Cycles cycles);
  /// Propagates changed inputs to the outputs, without a clock edge.
  void settle();
  /// The next instant at which any clock rises, and the clocks that rise then.
  Picoseconds next_edge_ps() const { return next_edge_ps_; }
  ClockMask rising_clocks() const { return rising_; }
  /// Runs the edges of that instant. The inputs must have settled.
  void run_edge();
  /// Settles and runs edges, up to and including the next one of the first clock.
  void tick();
  /// Skips the edges before `time`, without evaluating the design.
  void skip_to(Picoseconds time);
  /// The time of the last edge.
  Picoseconds time_ps() const { return time_ps_; }

  // Failure.

  void fail(const std::string& message);
  void stall(const std::string& message);
  bool has_failed() const { return failure_.has_value(); }
  const std::optional<Failure>& failure() const { return failure_; }

  /// `cycle` is the number of the first clock's last edge. `cycles` counts its edges that were not
  /// skipped.
  std::int64_t cycle() const { return clocks_.front().next_edge - 1; }
  std::int64_t cycles() const { return cycles_run_; }
  /// Returns the input for verilator_coverage. It is empty unless the design was compiled with
  /// coverage.
  std::string coverage() const;

 protected:
  /// Valid only after `reset`.
  const Scheduler& scheduler() const { return *scheduler_; }

 private:
  struct ClockInput {
    Pin pin;
    Hertz frequency;
    Clock clock{frequency};
    std::int64_t next_edge = 1;
    Picoseconds next_edge_ps = clock.time_of(1);

    void go_to(std::int64_t edge) { next_edge_ps = clock.time_of(next_edge = edge); }
  };

  void find_next_edge();
  void drive_rising_clocks(std::uint64_t level) const;

  std::int64_t window_cycles_;
  std::vector<ClockInput> clocks_;
  std::vector<Pin> resets_;
  std::optional<Recorder> recorder_;
  const Scheduler* scheduler_ = nullptr;
  Picoseconds time_ps_ = 0;
  Picoseconds next_edge_ps_ = 0;
  ClockMask rising_ = 0;
  std::int64_t cycles_run_ = 0;
  std::optional<Failure> failure_;
};

}  // namespace weft
