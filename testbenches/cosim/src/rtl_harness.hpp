#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include <weft/base/units.hpp>

#include "recorder.hpp"

namespace weft {

class Scheduler;

/// One instance of a design at work in a fabric: its ports under the shipped block's names, its
/// clock, and the verdict on its answers.
///
/// The first failure is kept, and the RTL then stops: clocking does nothing, and `decide` gives the
/// model's answer. So a transactor need not look for failure after each step.
class RtlHarness {
 public:
  struct Failure {
    std::int64_t cycle;
    Picoseconds time_ps;
    std::string message;
    std::string waveform;  ///< an FST file, or empty
  };

  /// A window of 0 cycles keeps no waveform.
  RtlHarness(const Design& design, bool replaces, std::int64_t window_cycles);

  // Binding. These throw ValueError if the design lacks what is asked for, or is too small.

  /// An input that must be able to hold `max`; `what` says what that is, for the message.
  Pin input(const std::string& name, std::uint64_t max = 1, const std::string& what = "");
  Pin output(const std::string& name);
  std::optional<Pin> optional_output(const std::string& name);
  int parameter(const std::string& name);
  /// A parameter that must be at least `needed`. `what` is a phrase such as "the switch's ports".
  int capacity(const std::string& name, std::int64_t needed, const std::string& what);
  /// The width of each of a flat vector's fields, which must be able to hold `max`.
  int field_bits(const Pin& pin, int fields, std::uint64_t max = 1,
                 const std::string& what = "") const;
  /// Drives a constant input. Where the design has a parameter in its place, that must be equal.
  void configure(const std::string& name, std::uint64_t value, const std::string& what);
  /// Refuses a name in the design's map that nothing above has asked for.
  void check_aliases() const;

  // Clocking.

  /// Holds the reset for a few cycles. The scheduler gives the time of a failure.
  void start(const Scheduler& scheduler);
  /// Resets again, with a constant input that was not known before the device was built.
  void restart_with(const Pin& setting, std::uint64_t value);
  /// Lets changed inputs reach the outputs, within the cycle.
  void settle();
  /// A rising edge.
  void tick();
  /// Waits for the outputs to follow inputs that are held.
  void await_outputs();
  /// Gives an input a value for one cycle, and waits for the registered outputs that it causes.
  /// `read_at_once` is called when the shipped block's combinational answer would be there.
  template <class Read>
  void request(const Pin& strobe, std::uint64_t value, Read read_at_once);
  void request(const Pin& strobe, std::uint64_t value = 1) {
    request(strobe, value, [] {});
  }

  // Judging.

  /// The answer for the fabric to act on. In shadow mode that is the model's, and the RTL fails if
  /// it differs.
  std::uint64_t decide(const Pin& pin, std::uint64_t model) { return decide(pin, 0, 0, model); }
  /// Likewise for one of a flat vector's fields.
  std::uint64_t decide(const Pin& pin, int index, int bits, std::uint64_t model);
  /// An answer that is the only right one in either mode.
  void expect(const Pin& pin, std::uint64_t value) { expect(pin, 0, 0, value); }
  void expect(const Pin& pin, int index, int bits, std::uint64_t value);
  void fail(const std::string& message);

  /// For verilator_coverage; empty unless the design was compiled with coverage.
  std::string coverage() const;

  bool replaces() const { return replaces_; }
  bool has_failed() const { return failure_.has_value(); }
  const std::optional<Failure>& failure() const { return failure_; }
  const Design& design() const { return design_; }
  std::int64_t cycles() const { return cycles_; }
  /// True once it has run for longer than it took to set up.
  bool has_worked() const { return cycles_ > setup_cycles_; }
  void end_setup() { setup_cycles_ = cycles_; }

 private:
  std::string own_name(const std::string& name);
  std::optional<Pin> find_pin(const std::string& name, Pin::Direction direction);
  Pin required(const std::optional<Pin>& pin, const std::string& name) const;
  void require_width(const std::string& name, int bits, std::uint64_t max,
                     const std::string& what) const;

  const Design& design_;
  bool replaces_;
  std::set<std::string> names_asked_for_;
  std::unique_ptr<Instance> instance_;
  Pin clock_;
  Pin reset_;
  std::optional<Recorder> recorder_;
  const Scheduler* scheduler_ = nullptr;
  std::int64_t cycles_ = 0;
  std::int64_t setup_cycles_ = 0;
  std::optional<Failure> failure_;
};

template <class Read>
void RtlHarness::request(const Pin& strobe, std::uint64_t value, Read read_at_once) {
  strobe.set(value);
  for (int cycle = 0; cycle < design_.latency_cycles; ++cycle) {
    tick();
    strobe.set(0);
  }
  settle();
  read_at_once();
  tick();
  strobe.set(0);
  settle();
}

}  // namespace weft
