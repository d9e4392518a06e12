#pragma once

// The results that the reduction ALU should give, computed with this computer's own arithmetic.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>

#include <weft/base/random.hpp>

namespace weft::test {

/// The formats and operations, numbered as on the ALU's ports.
enum AluFormat : std::uint8_t { kInt32, kFloat32, kBfloat16, kFloat16 };
enum AluOperation : std::uint8_t { kSum, kMin, kMax, kAnd, kOr, kXor };

struct HostFloat {
  int exponent_bits;
  int fraction_bits;

  static HostFloat of(AluFormat format) {
    if (format == kBfloat16) return {8, 7};
    return format == kFloat16 ? HostFloat{5, 10} : HostFloat{8, 23};
  }

  int bits() const { return 1 + exponent_bits + fraction_bits; }
  std::uint32_t sign() const { return 1U << (bits() - 1); }
  std::uint32_t hidden() const { return 1U << fraction_bits; }
  std::uint32_t infinity() const { return sign() - hidden(); }
  std::uint32_t quiet_nan() const { return infinity() | hidden() >> 1; }
  /// The smallest subnormal is 2 to this power.
  int min_power() const { return 2 - (1 << (exponent_bits - 1)) - fraction_bits; }

  double value_of(std::uint32_t number) const {
    const std::uint32_t magnitude = number & (sign() - 1);
    const int binade = std::max(1, static_cast<int>(magnitude >> fraction_bits)) - 1;
    double value = std::ldexp(magnitude - binade * hidden(), min_power() + binade);
    if (magnitude >= infinity()) value = magnitude == infinity() ? HUGE_VAL : std::nan("");
    return (number & sign()) != 0 ? -value : value;
  }

  /// Rounds a value to this format, with ties to even, using the processor's own rounding.
  std::uint32_t nearest_to(double value) const {
    if (std::isnan(value)) return quiet_nan();
    const std::uint32_t sign_bit = std::signbit(value) ? sign() : 0;
    if (value == 0 || std::isinf(value)) return sign_bit | (value == 0 ? 0 : infinity());
    const int binade = std::max(0, std::ilogb(value) - fraction_bits - min_power());
    const auto units = static_cast<std::uint32_t>(
        std::nearbyint(std::ldexp(std::abs(value), -min_power() - binade)));
    return sign_bit | std::min(infinity(), binade * hidden() + units);
  }

  /// float32 values are added as floats. The 16-bit formats are added as doubles and then rounded
  /// again. That is exact, because a double has more than twice their digits.
  std::uint32_t sum(std::uint32_t a, std::uint32_t b) const {
    if (bits() < 32) return nearest_to(value_of(a) + value_of(b));
    float x = 0;
    float y = 0;
    std::memcpy(&x, &a, sizeof x);
    std::memcpy(&y, &b, sizeof y);
    x += y;
    std::memcpy(&a, &x, sizeof x);
    return std::isnan(x) ? quiet_nan() : a;
  }

  std::uint32_t extremum(std::uint32_t a, std::uint32_t b, bool wants_greater) const {
    const double x = value_of(a);
    const double y = value_of(b);
    if (std::isnan(x) || std::isnan(y)) return quiet_nan();
    const bool is_a_greater = x == y ? std::signbit(y) : x > y;
    return is_a_greater == wants_greater ? a : b;
  }

  /// A number at or near a special value: zero, the limits of the subnormals and of the normals,
  /// one, infinity or NaN.
  std::uint32_t special(Random& random) const {
    const std::uint32_t one = (infinity() >> 1) & infinity();
    const std::array<std::uint32_t, 6> landmarks{0,   hidden(),   2 * hidden(),
                                                 one, infinity(), quiet_nan()};
    const auto magnitude = landmarks[random.below(landmarks.size())] + random.below(5) - 2;
    return (static_cast<std::uint32_t>(magnitude) & (sign() - 1)) | any_sign(random);
  }

  /// A pair of operands. Uniformly random bits would seldom cancel, tie or be subnormal, so most
  /// pairs are built to do so.
  std::array<std::uint32_t, 2> operands(Random& random) const {
    const auto any = [&] { return static_cast<std::uint32_t>(random.bits() >> (64 - bits())); };
    const auto near = [&](std::uint32_t number, std::uint64_t reach) {
      const auto moved = static_cast<std::uint32_t>(number + random.below(2 * reach) - reach);
      return (moved & (sign() - 1)) | any_sign(random);
    };
    const std::uint32_t a = random.chance(0.2) ? special(random) : any();
    const std::uint64_t overlap = std::uint64_t{hidden()} * (fraction_bits + 4);
    switch (random.below(6)) {
      case 0:
        return {a, special(random)};
      case 1:
        return {near(hidden(), hidden()), near(2 * hidden(), 2 * hidden())};
      case 2:
        return {a, near(a, std::uint64_t{1} << random.below(fraction_bits + 1))};
      case 3:
        return {a, near(a, overlap)};
      case 4:
        return {a, near(a, overlap) & (~0U << random.below(fraction_bits + 1))};
      default:
        return {a, any()};
    }
  }

  std::uint32_t any_sign(Random& random) const { return random.chance(0.5) ? sign() : 0; }
};

/// A pair of 32-bit words of elements.
inline std::array<std::uint32_t, 2> alu_operands(AluFormat format, Random& random) {
  const HostFloat host = HostFloat::of(format);
  const auto [a, b] = host.operands(random);
  if (host.bits() == 32) return {a, b};
  const auto [high_a, high_b] = host.operands(random);
  return {high_a << 16 | a, high_b << 16 | b};
}

inline std::uint32_t alu_result(AluFormat format, AluOperation operation, std::uint32_t a,
                                std::uint32_t b) {
  if (operation == kAnd) return a & b;
  if (operation == kOr) return a | b;
  if (operation == kXor) return a ^ b;
  if (format == kInt32) {
    const auto x = static_cast<std::int32_t>(a);
    const auto y = static_cast<std::int32_t>(b);
    return operation == kSum ? a + b : operation == kMin ? std::min(x, y) : std::max(x, y);
  }
  const HostFloat host = HostFloat::of(format);
  const auto combine = [&](std::uint32_t x, std::uint32_t y) {
    return operation == kSum ? host.sum(x, y) : host.extremum(x, y, operation == kMax);
  };
  if (host.bits() == 32) return combine(a, b);
  return combine(a >> 16, b >> 16) << 16 | combine(a & 0xFFFF, b & 0xFFFF);
}

}  // namespace weft::test
