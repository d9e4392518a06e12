#pragma once

#include <cstdint>

namespace weft {

/// Divides by a fixed divisor, exactly. It multiplies by a reciprocal, which is faster than a
/// division.
class Divider {
 public:
  /// The divisor must be positive.
  explicit Divider(std::int64_t divisor = 1) {
    while (std::uint64_t{1} << shift_ < static_cast<std::uint64_t>(divisor)) ++shift_;
    reciprocal_ = static_cast<std::uint64_t>(((__uint128_t{1} << (63 + shift_)) - 1) / divisor + 1);
  }

  /// Rounds down. The amount must not be negative.
  std::int64_t divide(std::int64_t amount) const {
    const __uint128_t product = __uint128_t{2 * static_cast<std::uint64_t>(amount)} * reciprocal_;
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(product >> 64) >> shift_);
  }

 private:
  std::uint64_t reciprocal_;  ///< 2^(63 + shift) divided by the divisor, rounded up
  unsigned shift_ = 0;
};

}  // namespace weft
