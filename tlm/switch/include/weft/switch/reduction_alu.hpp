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

  /// The configuration must outlive the ALU.
  explicit ReductionAlu(const ReductionConfig& config);

  /// Gives a tree the unit that the fewest others have.
  std::size_t take_unit();
  void return_unit(std::size_t unit) { --units_[unit].trees; }

  /// Books a unit for a packet whose last operand is in `now`, and returns when its result is out.
  Picoseconds book(std::size_t unit, Bytes result_bytes, Picoseconds now);

  void fold(const Reduction& reduction, std::vector<std::uint8_t>& accumulator,
            const std::vector<std::uint8_t>& operand) const;

  /// Has something else, such as RTL, do the arithmetic. The timing stays the model's.
  void substitute(Fold fold) { fold_ = std::move(fold); }

  const ReductionConfig& config() const { return config_; }

  /// Of the busiest unit.
  Picoseconds busy_ps() const;

 private:
  struct Unit {
    Cycles free = 0;
    Cycles busy = 0;
    int trees = 0;
  };

  const ReductionConfig& config_;
  Clock clock_;
  std::vector<Unit> units_;
  Fold fold_ = &Reduction::fold;
};

}  // namespace weft
