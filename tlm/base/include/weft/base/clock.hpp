#pragma once

#include <algorithm>
#include <numeric>

#include <weft/base/divider.hpp>
#include <weft/base/released.hpp>
#include <weft/base/units.hpp>

namespace weft {

/// Converts between time and the cycles of a clock whose edge 0 is at time 0. The period is held
/// as a fraction, and an edge falls on the first whole picosecond at or after its true time, so
/// the clock never drifts.
class Clock : public ReleasedMembers<Clock> {
 public:
  /// One edge per picosecond.
  static constexpr Hertz kFastest = 1'000'000'000'000;

  explicit Clock(Hertz frequency)
      : picoseconds_(count_of(kSecond) / std::gcd(count_of(kSecond), count_of(frequency))),
        cycles_(scale(frequency, picoseconds_, kSecond)),
        limit_64_bits_(
            static_cast<std::uint64_t>(kUnlimited / std::max(picoseconds_, cycles_) - 1)),
        by_picoseconds_(picoseconds_),
        by_cycles_(cycles_) {}

  Picoseconds time_of(Cycles edge) const {
    return fits_64_bits(edge) ? by_cycles_.divide(count_of(edge) * picoseconds_ + cycles_ - 1)
                              : scale_up(edge, picoseconds_, cycles_);
  }

  Cycles edge_at_or_before(Picoseconds time) const {
    return fits_64_bits(time) ? by_picoseconds_.divide(count_of(time) * cycles_)
                              : scale_down(time, cycles_, picoseconds_);
  }

  Cycles edge_at_or_after(Picoseconds time) const {
    return time <= 0 ? 0 : edge_at_or_before(time - 1) + 1;
  }

  /// The minimum time between two edges that are `cycles` apart.
  Picoseconds min_duration(Cycles cycles) const {
    return fits_64_bits(cycles) ? by_cycles_.divide(count_of(cycles) * picoseconds_)
                                : scale_down(cycles, picoseconds_, cycles_);
  }

 private:
  /// True if the amount is not negative, and is small enough to convert with 64-bit products.
  bool fits_64_bits(std::int64_t amount) const {
    return static_cast<std::uint64_t>(amount) < limit_64_bits_;
  }

  [[gnu::cold, gnu::noinline]] static std::int64_t scale_down(std::int64_t amount,
                                                              std::int64_t numerator,
                                                              std::int64_t denominator) {
    return scale(amount, numerator, denominator);
  }

  [[gnu::cold, gnu::noinline]] static std::int64_t scale_up(std::int64_t amount,
                                                            std::int64_t numerator,
                                                            std::int64_t denominator) {
    const std::int64_t down = scale(amount, numerator, denominator);
    return down + (static_cast<__int128_t>(down) * denominator <
                           static_cast<__int128_t>(amount) * numerator
                       ? 1
                       : 0);
  }

  // The period as a fraction: `picoseconds_` picoseconds hold exactly `cycles_` cycles.
  std::int64_t picoseconds_;
  std::int64_t cycles_;
  std::uint64_t limit_64_bits_;
  Divider by_picoseconds_;
  Divider by_cycles_;
};

}  // namespace weft
