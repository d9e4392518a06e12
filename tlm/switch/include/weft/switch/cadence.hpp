#pragma once

#include <cmath>
#include <optional>

#include <weft/base/units.hpp>

namespace weft {

/// A stage that several ports share, and that takes so many items in a cycle, in the order asked.
/// The time of an item is a fixed-point number of cycles.
template <int FractionBits>
class Cadence {
 public:
  /// Unset, the rate has no limit.
  explicit Cadence(std::optional<double> items_per_cycle)
      : interval_(items_per_cycle ? std::llround(static_cast<double>(kOne) / *items_per_cycle)
                                  : 0) {}

  /// Returns the cycle in which it starts on them.
  Cycles book(Cycles arrival, std::int64_t items = 1) {
    stall_until(arrival);
    const Cycles start = free_;
    fraction_ += items * interval_;
    free_ += fraction_ >> FractionBits;
    fraction_ &= kOne - 1;
    items_ += items;
    return start;
  }

  void stall_until(Cycles cycle) {
    if (cycle <= free_) return;
    free_ = cycle;
    fraction_ = 0;
  }

  /// The first cycle that still has room.
  Cycles free_cycle() const { return free_; }
  /// Rounded down.
  Cycles cycles_for(std::int64_t items) const { return scale(items, interval_, kOne); }
  Cycles busy_cycles() const { return cycles_for(items_); }

 private:
  static constexpr std::int64_t kOne = std::int64_t{1} << FractionBits;

  std::int64_t interval_;
  Cycles free_ = 0;
  std::int64_t fraction_ = 0;
  std::int64_t items_ = 0;
};

using PacketCadence = Cadence<16>;
/// A cycle may have many more cells than packets.
using CellCadence = Cadence<32>;

}  // namespace weft
