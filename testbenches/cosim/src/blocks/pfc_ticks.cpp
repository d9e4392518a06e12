#include "pfc_ticks.hpp"

#include <optional>

#include <weft/base/error.hpp>

#include "pin_binder.hpp"
#include "recorder.hpp"

namespace weft {
namespace {

/// Loads a pause into a spare instance, and tests whether one edge with the maximum `elapsed_i`
/// ends the pause.
class ElapsedTrial : private PinBinder {
 public:
  explicit ElapsedTrial(const Design& design) : PinBinder(design) {}

  /// Returns nothing if the design does not pause at all, which happens if it needs inputs from the
  /// scenario.
  std::optional<PfcTick> run(const LinkConfig& link, std::uint64_t quantum) {
    if (!elapsed_) return PfcTick::kCycle;
    if (const auto alias = design().aliases.find("quantum_i");
        alias == design().aliases.end() || !design().find_parameter(alias->second)) {
      if (const auto pin = optional_input("quantum_i"))
        pin->set(pin->can_hold(quantum) ? quantum : UINT64_MAX);
    }
    try {
      load_pause(link);
      if (paused_.get() == 0) return std::nullopt;
      strobe(*elapsed_, UINT64_MAX);
      return paused_.get() == 0 ? PfcTick::kPicosecond : PfcTick::kCycle;
    } catch (const DesignHalted&) {
      return std::nullopt;
    }
  }

 private:
  static constexpr int kSettlingCycles = 4;
  static constexpr int kMaxRefusals = 10'000;

  void load_pause(const LinkConfig& link) {
    const Pin load = input("load_i");
    const Pin reset = input("rst_ni");
    input("wanted_i");
    input("take_frame_i");
    run_cycles(kSettlingCycles);
    reset.set(1);
    input("load_priority_i").set(lowest_lane(link.pfc_priorities));
    input("load_quanta_i").set(link.pause_quanta);
    const auto ready = optional_output("ready_o");
    run_cycles(1);
    for (int cycle = 0; ready && ready->get() == 0 && cycle < kMaxRefusals; ++cycle) run_cycles(1);
    strobe(load, 1);
  }

  void strobe(const Pin& pin, std::uint64_t value) {
    pin.set(value);
    run_cycles(1);
    pin.set(0);
    run_cycles(design().latency_cycles + kSettlingCycles);
  }

  /// The output is muted, because the instance in the fabric prints the same messages.
  void run_cycles(int cycles) {
    const Muted muted;
    for (int level = 0; level < 2 * cycles; ++level) {
      clock_.set(level % 2);
      instance().evaluate();
    }
  }

  Pin clock_ = input("clk_i");
  std::optional<Pin> elapsed_ = optional_input("elapsed_i");
  Pin paused_ = output("paused_o");
};

}  // namespace

PfcTick find_pfc_tick(const Design& design, const LinkConfig& link, std::uint64_t quantum) {
  // If the trial tells nothing, counting cycles is correct for any design whose clock always runs.
  const PfcTick tick = ElapsedTrial(design)
                           .run(link, quantum)
                           .value_or(design.may_skip_idle ? PfcTick::kPicosecond : PfcTick::kCycle);
  if (tick == PfcTick::kCycle && design.may_skip_idle) {
    throw ValueError(design.module + " counts the cycles of its clock, so none may be skipped",
                     "remove its SKIP_IDLE in CMake");
  }
  return tick;
}

}  // namespace weft
