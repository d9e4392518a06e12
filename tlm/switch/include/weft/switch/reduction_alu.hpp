#pragma once

#include <functional>
#include <vector>

#include <weft/base/clock.hpp>
#include <weft/base/number_format.hpp>
#include <weft/switch/reduction_config.hpp>

namespace weft {

/// The arithmetic units of a reduction engine. They compute each result, and the time at which it
/// is ready.
class ReductionAlu {
 public:
  /// A function with the contract of Reduction::fold.
  using Fold = std::function<void(const Reduction& reduction, std::uint8_t* accumulator,
                                  const std::uint8_t* operand, Bytes bytes)>;

  /// The timing that substituted arithmetic, such as RTL, has shown for one packet.
  struct Pace {
    double cycles_per_beat;  ///< the initiation interval
    Picoseconds latency_ps;  ///< from the last beat to the result
  };
  /// Returns the substitute's timing. It is called for each packet, after any calls of the Fold.
  using Timing = std::function<Pace(Cycles beats)>;

  /// The configuration must outlive the ALU.
  explicit ReductionAlu(const ReductionConfig& config);

  /// Assigns a new tree to the unit that has the fewest trees, and returns that unit.
  std::size_t take_unit();
  void return_unit(std::size_t unit) { --units_[unit].trees; }

  /// Schedules a packet whose last operand arrives `now` on a unit. Returns when the result is
  /// ready.
  Picoseconds book(std::size_t unit, Bytes result_bytes, Picoseconds now);

  void fold(const Reduction& reduction, std::vector<std::uint8_t>& accumulator,
            const std::vector<std::uint8_t>& operand) const;

  /// Lets something else, such as RTL, do the arithmetic. The model's own timing still applies,
  /// except where `timing` is slower.
  void substitute(Fold fold, Timing timing = {}) {
    fold_ = std::move(fold);
    timing_ = std::move(timing);
  }

  const ReductionConfig& config() const { return config_; }

  /// Returns the busy time of the busiest unit.
  Picoseconds busy_ps() const;

 private:
  struct Unit {
    Cycles free = 0;
    Cycles busy = 0;
    int trees = 0;
  };

  [[gnu::noinline]] Picoseconds schedule_substitute(Unit& unit, Bytes result_bytes,
                                                    Picoseconds now);
  Picoseconds occupy(Unit& unit, Cycles cycles, Cycles depth_cycles, Picoseconds now) const;

  const ReductionConfig& config_;
  Clock clock_;
  std::vector<Unit> units_;
  Fold fold_ = &Reduction::fold;
  Timing timing_;
};

}  // namespace weft
