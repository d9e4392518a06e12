#pragma once

#include <optional>
#include <string>

#include "request_pace.hpp"
#include "rtl_instance.hpp"

namespace weft {

/// An RTL instance that stands for one of Weft's blocks. A transactor uses it to make requests and
/// to check the answers. Once the setup has ended, the RTL's clock follows the fabric's time: it
/// catches up before each request.
///
/// After the first failure, clocking does nothing and `decide` returns the model's answer. So a
/// transactor need not test for failure after each step.
class RtlHarness : public RtlInstance {
 public:
  /// A design that keeps a transactor waiting for this long has stalled.
  static constexpr std::int64_t kPatienceCycles = 100'000;

  /// Throws ValueError unless the design has `clk_i` and `rst_ni`.
  RtlHarness(const Design& design, bool replaces, std::int64_t window_cycles, BlockClocks clocks);

  // Setting up.

  /// Binds `ready_o`, if the design has that port and its PORTS list does not use it for something
  /// else.
  void allow_refusal();
  /// Uses another output as `ready_o`, for a block that has a handshake of its own.
  void pace_by(const Pin& ready) { ready_ = ready; }
  /// Holds the reset for a few cycles. The scheduler gives the fabric's time.
  void start(const Scheduler& scheduler);
  /// Resets the design again, with a constant input that was not known before the device was built.
  void restart_with(const Pin& setting, std::uint64_t value);
  /// Ends the setup. The last edge becomes time 0 of the fabric.
  void end_setup() { origin_ps_ = time_ps(); }

  // Time.

  Picoseconds now() const;
  const BlockClocks& clocks() const { return clocks_; }
  Picoseconds duration_of(Cycles cycles) const { return clock_.min_duration(cycles); }
  /// Runs the edges before `time`, which is in the fabric's time, or skips them if the design
  /// allows that. The inputs must be idle. Later requests count as made at `time`, or at the time
  /// of an earlier call if that is later.
  void catch_up(Picoseconds time);
  void catch_up() { catch_up(now()); }
  /// Takes the place of `catch_up` for a transactor that runs the present instant's edge itself.
  void note_time() { asked_ps_ = now(); }
  /// The fabric's time of the edge that the next `step` runs.
  Picoseconds next_step_ps() const { return clock_.time_of(cycle() + 1) - origin_ps_.value_or(0); }
  /// How far the RTL's last edge is ahead of the time to which it has caught up.
  Picoseconds lead_ps() const;
  /// The maximum lead so far. It excludes the time for which the fabric waited for the RTL.
  Picoseconds max_lead_ps() const { return max_lead_ps_; }

  // Clocking.

  /// Runs a cycle. `before_edge` is called once the inputs have settled.
  template <class Look>
  void step(Look before_edge);
  void step() {
    step([] {});
  }
  /// Runs the design's LATENCY cycles with the inputs held, so that the outputs reflect them.
  void await_outputs();
  /// Drives an input for one cycle, and waits for the registered outputs that result.
  /// `read_at_once` is called in the cycle that corresponds to the shipped block's combinational
  /// answer.
  template <class Read>
  void pulse(const Pin& strobe, std::uint64_t value, Read read_at_once);
  void pulse(const Pin& strobe, std::uint64_t value = 1) {
    pulse(strobe, value, [] {});
  }

  // Requests, which may be refused.

  /// Catches up, holds the strobe until the design is ready, and then pulses it.
  template <class Read>
  void request(const Pin& strobe, Read read_at_once);
  void request(const Pin& strobe) {
    request(strobe, [] {});
  }
  /// Runs until an output is high, and counts the cycles as refusals. Returns false if the output
  /// is still low after `max_cycles`.
  bool await(const Pin& pin, std::int64_t max_cycles);
  /// Runs until an output is high, and reports a stall if that takes more than kPatienceCycles.
  void await(const Pin& pin);
  void await_ready();
  /// Ends the run as a stall, because an output has been low for kPatienceCycles.
  void stall_on(const Pin& pin);
  /// Counts the last request's interval as one cycle. Call it when a low ready will not mean that
  /// the design is busy.
  void excuse_interval() { pace_.note_ready(taken_edge_ + 1); }

  /// True if the fabric may have to wait for the RTL to take a request.
  bool sets_pace() const { return replaces_ && (ready_ || clocks_.own < clocks_.nominal); }
  /// The fabric's time at which the RTL can take a request, given its refusals so far.
  Picoseconds turn() { return replaces_ ? pace_.turn(asked_ps_) : asked_ps_; }
  /// Catches up, and runs until the design is ready. Returns the fabric's time at which it is
  /// ready.
  Picoseconds next_turn();
  /// The fabric's time at which the RTL took the last request.
  Picoseconds taken_ps() const { return replaces_ && !has_failed() ? pace_.taken_ps() : asked_ps_; }

  // Checking the answers.

  /// Returns the answer that the fabric acts on. In `replace` mode that is the pin's value. In
  /// `shadow` mode it is `model`, and the instance fails if the pin differs.
  std::uint64_t decide(const Pin& pin, std::uint64_t model) { return decide(pin, 0, 0, model); }
  /// The same for one field of a flat vector.
  std::uint64_t decide(const Pin& pin, int index, int bits, std::uint64_t model);
  /// Fails the instance unless the pin has this value, in either mode.
  void expect(const Pin& pin, std::uint64_t value) { expect(pin, 0, 0, value); }
  void expect(const Pin& pin, int index, int bits, std::uint64_t value);
  /// Requires an answer's valid flag to be high now. If it rises later, the instance fails. If it
  /// never rises, the run stalls.
  void expect_answer(const Pin& valid);

  bool replaces() const { return replaces_; }
  /// True once traffic has reached the RTL. `request` calls `note_work` itself.
  bool has_worked() const { return has_worked_; }
  void note_work() { has_worked_ = origin_ps_.has_value(); }

 private:
  /// Ends the interval if the design is ready again. The inputs must have settled.
  void look_at_ready() {
    if (pace_.is_in_interval() && cycle() >= taken_edge_ && ready_->get() != 0)
      pace_.note_ready(cycle() + 1);
  }
  void note_taken();

  bool replaces_;
  BlockClocks clocks_;
  Clock clock_;
  RequestPace pace_;
  std::optional<Pin> ready_;
  std::optional<Picoseconds> origin_ps_;  ///< the instance's own time when the fabric's is 0
  Picoseconds asked_ps_ = 0;
  Picoseconds max_lead_ps_ = 0;
  std::int64_t taken_edge_ = 0;
  bool has_worked_ = false;
};

template <class Look>
void RtlHarness::step(Look before_edge) {
  for (bool is_own_edge = false; !is_own_edge && !has_failed(); run_edge()) {
    settle();
    is_own_edge = (rising_clocks() & 1U) != 0;
    if (!is_own_edge) continue;
    look_at_ready();
    before_edge();
  }
}

template <class Read>
void RtlHarness::pulse(const Pin& strobe, std::uint64_t value, Read read_at_once) {
  strobe.set(value);
  for (int cycle = 0; cycle < design().latency_cycles; ++cycle) {
    step();
    strobe.set(0);
  }
  settle();
  read_at_once();
  step();
  strobe.set(0);
  settle();
}

template <class Read>
void RtlHarness::request(const Pin& strobe, Read read_at_once) {
  catch_up();
  strobe.set(1);
  await_ready();
  note_taken();
  pulse(strobe, 1, read_at_once);
}

}  // namespace weft
