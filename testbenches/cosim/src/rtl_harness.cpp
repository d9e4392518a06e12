#include "rtl_harness.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/sim/scheduler.hpp>

namespace weft {
namespace {

constexpr int kResetCycles = 4;

std::uint64_t read(const Pin& pin, int index, int bits) {
  return bits == 0 ? pin.get() : pin.field(index, bits);
}

std::string number_text(std::uint64_t value) {
  return value < 10 ? std::to_string(value) : fmt::format("{0} ({0:#x})", value);
}

}  // namespace

RtlHarness::RtlHarness(const Design& design, bool replaces, std::int64_t window_cycles,
                       BlockClocks clocks)
    : RtlInstance(design, window_cycles),
      replaces_(replaces),
      clocks_(clocks),
      clock_(clocks.own),
      pace_(clocks) {
  set_clock(input("clk_i"), clocks.own);
  set_reset(input("rst_ni"));
}

void RtlHarness::allow_refusal() {
  const auto& aliases = design().aliases;
  const bool has_other_job = std::any_of(aliases.begin(), aliases.end(), [](const auto& alias) {
    return alias.second == "ready_o" || alias.second == "!ready_o";
  });
  if (aliases.count("ready_o") != 0 || !has_other_job) ready_ = optional_output("ready_o");
}

void RtlHarness::start(const Scheduler& scheduler) {
  reset(scheduler, kResetCycles);
  await_outputs();
}

void RtlHarness::restart_with(const Pin& setting, std::uint64_t value) {
  setting.set(value);
  start(scheduler());
}

Picoseconds RtlHarness::now() const { return scheduler().now(); }

void RtlHarness::catch_up(Picoseconds time) {
  if (!origin_ps_ || has_failed()) return;
  asked_ps_ = std::max(asked_ps_, time);
  const Picoseconds end_ps = *origin_ps_ + asked_ps_;
  if (time_ps() < end_ps) pace_.note_not_ahead();
  max_lead_ps_ = std::max(max_lead_ps_, time_ps() - *origin_ps_ - std::max(asked_ps_, taken_ps()));
  while (next_edge_ps() < end_ps && !has_failed()) {
    // A design that is not yet ready again is not idle.
    if (design().may_skip_idle && !pace_.is_in_interval()) return skip_to(end_ps);
    settle();
    if ((rising_clocks() & 1U) != 0) look_at_ready();
    run_edge();
  }
}

Picoseconds RtlHarness::lead_ps() const {
  return std::max<Picoseconds>(0, time_ps() - origin_ps_.value_or(time_ps()) - asked_ps_);
}

void RtlHarness::await_outputs() {
  for (int cycle = 0; cycle < design().latency_cycles; ++cycle) step();
  settle();
}

bool RtlHarness::await(const Pin& pin, std::int64_t max_cycles) {
  for (std::int64_t cycles = 0; !has_failed(); ++cycles) {
    settle();
    look_at_ready();
    if (pin.get() != 0) return true;
    if (cycles >= max_cycles) break;
    pace_.note_refusal();
    step();
  }
  return false;
}

void RtlHarness::await(const Pin& pin) {
  if (!await(pin, kPatienceCycles)) stall_on(pin);
}

void RtlHarness::stall_on(const Pin& pin) {
  stall(fmt::format("{} has not been active for {}, and the fabric waits for it", pin.name(),
                    counted(kPatienceCycles, "cycle")));
}

void RtlHarness::await_ready() {
  if (ready_) await(*ready_);
}

Picoseconds RtlHarness::next_turn() {
  catch_up();
  await_ready();
  return has_failed() ? now() : turn();
}

/// Notes that the next edge takes a request. Requests during the setup take none of the fabric's
/// time.
void RtlHarness::note_taken() {
  if (!origin_ps_ || has_failed()) return;
  note_work();
  pace_.note_taken(taken_edge_ = cycle() + 1, asked_ps_);
  if (!ready_) excuse_interval();
}

void RtlHarness::expect_answer(const Pin& valid) {
  std::int64_t late = 0;
  for (; valid.get() == 0 && late < kPatienceCycles && !has_failed(); ++late) step();
  if (late == 0) return;
  if (valid.get() == 0) {
    return stall(
        fmt::format("{} has not answered a request in {}", valid.name(), counted(late, "cycle")));
  }
  fail(fmt::format("{} came {} late; if it always does, give the design LATENCY {} in CMake",
                   valid.name(), counted(late, "cycle"), design().latency_cycles + late));
}

std::uint64_t RtlHarness::decide(const Pin& pin, int index, int bits, std::uint64_t model) {
  if (replaces_ && !has_failed()) return read(pin, index, bits);
  expect(pin, index, bits, model);
  return model;
}

void RtlHarness::expect(const Pin& pin, int index, int bits, std::uint64_t value) {
  if (has_failed() || read(pin, index, bits) == value) return;
  const int first = index * bits;
  const std::string range = bits == 0   ? ""
                            : bits == 1 ? fmt::format("[{}]", first)
                                        : fmt::format("[{}:{}]", first + bits - 1, first);
  // For an inverted pin, print the values as the waveform shows them.
  const std::uint64_t flips =
      pin.is_inverted() ? ~0ULL >> (64 - (bits == 0 ? std::min(pin.width(), 64) : bits)) : 0;
  fail(fmt::format("{}{} is {} in the RTL and {} in the model", pin.name(), range,
                   number_text(read(pin, index, bits) ^ flips), number_text(value ^ flips)));
}

}  // namespace weft
