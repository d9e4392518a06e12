#pragma once

#include <optional>
#include <string>

#include "request_pace.hpp"
#include "rtl_instance.hpp"

namespace weft {

/// An instance that stands for one of Weft's blocks: it takes requests, and its answers are judged.
/// Its clock follows the fabric's time from the end of its setup, and catches up before a request.
///
/// After the first failure, clocking does nothing and `decide` gives the model's answer. So a
/// transactor need not look for failure after each step.
class RtlHarness : public RtlInstance {
 public:
  /// A design that keeps a transactor waiting for this long has stalled.
  static constexpr std::int64_t kPatienceCycles = 100'000;

  /// Throws ValueError unless the design has `clk_i` and `rst_ni`.
  RtlHarness(const Design& design, bool replaces, std::int64_t window_cycles, BlockClocks clocks);

  // Setting up.

  /// Binds `ready_o`, if the design has it, and its map gives it no other job.
  void allow_refusal();
  /// For a block that has a handshake of its own.
  void pace_by(const Pin& ready) { ready_ = ready; }
  /// Holds the reset for a few cycles. The scheduler gives the fabric's time.
  void start(const Scheduler& scheduler);
  /// Resets again, with a constant input that was not known before the device was built.
  void restart_with(const Pin& setting, std::uint64_t value);
  /// The last edge becomes the fabric's time 0.
  void end_setup() { origin_ps_ = time_ps(); }

  // Time.

  Picoseconds now() const;
  const BlockClocks& clocks() const { return clocks_; }
  Picoseconds duration_of(Cycles cycles) const { return clock_.min_duration(cycles); }
  /// Runs the edges before a time of the fabric's, or skips them if the design allows that. The
  /// inputs must be idle. Requests then count as made at that time, unless one has been later.
  void catch_up(Picoseconds time);
  void catch_up() { catch_up(now()); }
  /// For a transactor that runs this instant's edge itself.
  void note_time() { asked_ps_ = now(); }
  /// The fabric's time of the edge that the next `step` runs.
  Picoseconds next_step_ps() const { return clock_.time_of(cycle() + 1) - origin_ps_.value_or(0); }
  /// How far its last edge is beyond the time to which it has caught up.
  Picoseconds lead_ps() const;
  /// The most that it has been, not counting waits that the fabric has shared.
  Picoseconds max_lead_ps() const { return max_lead_ps_; }

  // Clocking.

  /// Runs a cycle. `before_edge` is called once the inputs have settled.
  template <class Look>
  void step(Look before_edge);
  void step() {
    step([] {});
  }
  /// Waits for the outputs to follow inputs that are held.
  void await_outputs();
  /// Gives an input a value for one cycle, and waits for the registered outputs that it causes.
  /// `read_at_once` is called when the shipped block's combinational answer would be there.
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
  /// Runs until an output is high, and counts those cycles as refusals. False if it is not within
  /// so many.
  bool await(const Pin& pin, std::int64_t max_cycles);
  /// The same, and a stall if it never is.
  void await(const Pin& pin);
  void await_ready();
  /// Ends the run as a stall, for an output that has been low for all of its patience.
  void stall_on(const Pin& pin);
  /// Ends the last request's interval at one cycle, if a low ready will not mean that it is busy.
  void excuse_interval() { pace_.note_ready(taken_edge_ + 1); }

  /// True if the fabric may have to wait for it to take a request.
  bool sets_pace() const { return replaces_ && (ready_ || clocks_.own < clocks_.nominal); }
  /// The fabric's time at which it takes a request, after the refusals so far.
  Picoseconds turn() { return replaces_ ? pace_.turn(asked_ps_) : asked_ps_; }
  /// Catches up, and runs on until the design is ready. Returns the fabric's time for that.
  Picoseconds next_turn();
  /// The fabric's time at which it took the last request.
  Picoseconds taken_ps() const { return replaces_ && !has_failed() ? pace_.taken_ps() : asked_ps_; }

  // Judging.

  /// The answer for the fabric to act on. In shadow mode that is the model's, and the RTL fails if
  /// it differs.
  std::uint64_t decide(const Pin& pin, std::uint64_t model) { return decide(pin, 0, 0, model); }
  /// Likewise for one of a flat vector's fields.
  std::uint64_t decide(const Pin& pin, int index, int bits, std::uint64_t model);
  /// An answer that is the only right one in either mode.
  void expect(const Pin& pin, std::uint64_t value) { expect(pin, 0, 0, value); }
  void expect(const Pin& pin, int index, int bits, std::uint64_t value);
  /// The flag of an answer must be high now. Later is a failure, and never is a stall.
  void expect_answer(const Pin& valid);

  bool replaces() const { return replaces_; }
  /// True once traffic has reached it. `request` notes that by itself.
  bool has_worked() const { return has_worked_; }
  void note_work() { has_worked_ = origin_ps_.has_value(); }

 private:
  /// The inputs must have settled.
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
  std::optional<Picoseconds> origin_ps_;  ///< the fabric's time 0 in the instance's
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
