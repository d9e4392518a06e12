#pragma once

#include <functional>
#include <vector>

#include <weft/base/clock.hpp>
#include <weft/base/number_format.hpp>
#include <weft/switch/reduction_config.hpp>

namespace weft {

/// The arithmetic units of a reduction engine: when they have made a result, and what it is.
class ReductionAlu {
 public:
  /// Does what Reduction::fold does.
  using Fold = std::function<void(const Reduction& reduction, std::uint8_t* accumulator,
                                  const std::uint8_t* operand, Bytes bytes)>;

  /// What other arithmetic has taken for a packet.
  struct Pace {
    double cycles_a_beat;    ///< its initiation interval
    Picoseconds latency_ps;  ///< from its last beat to its result
  };
  /// Called for each packet, after any folds.
  using Timing = std::function<Pace(Cycles beats)>;

  /// The configuration must outlive the ALU.
  explicit ReductionAlu(const ReductionConfig& config);

  /// Gives a tree the unit that the fewest others have.
  std::size_t take_unit();
  void return_unit(std::size_t unit) { --units_[unit].trees; }

  /// Books a unit for a packet whose last operand is in `now`, and returns when its result is out.
  Picoseconds book(std::size_t unit, Bytes result_bytes, Picoseconds now);

  void fold(const Reduction& reduction, std::vector<std::uint8_t>& accumulator,
            const std::vector<std::uint8_t>& operand) const;

  /// Has something else, such as RTL, do the arithmetic. The timing is the model's, except where
  /// `timing` is slower.
  void substitute(Fold fold, Timing timing = {}) {
    fold_ = std::move(fold);
    timing_ = std::move(timing);
  }

  const ReductionConfig& config() const { return config_; }

  /// Of the busiest unit.
  Picoseconds busy_ps() const;

 private:
  struct Unit {
    Cycles free = 0;
    Cycles busy = 0;
    int trees = 0;
  };

  [[gnu::noinline]] Picoseconds book_substitute(Unit& unit, Bytes result_bytes, Picoseconds now);
  Picoseconds occupy(Unit& unit, Cycles cycles, Cycles depth_cycles, Picoseconds now) const;

  const ReductionConfig& config_;
  Clock clock_;
  std::vector<Unit> units_;
  Fold fold_ = &Reduction::fold;
  Timing timing_;
};

}  // namespace weft
