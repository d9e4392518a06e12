#pragma once

#include <cmath>
#include <optional>

#include <weft/base/units.hpp>

namespace weft {

/// The timing of a stage that several ports share. The stage handles a fixed number of items per
/// cycle, in the order of the requests. The time per item is a fixed-point number of cycles.
template <int FractionBits>
class RateLimiter {
 public:
  /// Without `items_per_cycle`, the rate is unlimited.
  explicit RateLimiter(std::optional<double> items_per_cycle)
      : interval_(items_per_cycle ? std::llround(static_cast<double>(kOne) / *items_per_cycle)
                                  : 0) {}

  /// Schedules some items that arrive in a cycle, and returns the cycle in which the first starts.
  Cycles schedule(Cycles arrival, std::int64_t items = 1) {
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

  /// Returns the first cycle that still has room for an item.
  Cycles free_cycle() const { return free_; }
  /// Returns the cycles that this many items take, rounded down.
  Cycles cycles_for(std::int64_t items) const { return scale(items, interval_, kOne); }
  Cycles busy_cycles() const { return cycles_for(items_); }

 private:
  static constexpr std::int64_t kOne = std::int64_t{1} << FractionBits;

  std::int64_t interval_;
  Cycles free_ = 0;
  std::int64_t fraction_ = 0;
  std::int64_t items_ = 0;
};

using PacketRateLimiter = RateLimiter<16>;
/// Has more fraction bits, since a cycle may hold many more cells than packets.
using CellRateLimiter = RateLimiter<32>;

}  // namespace weft
