#include <cmath>
#include <cstring>
#include <limits>

#include <weft/base/number_format.hpp>

namespace weft {
namespace {

template <class To, class From>
To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

/// Drops low bits, rounding to nearest even. A carry propagates into the exponent, which is
/// correct.
std::uint32_t round_off(std::uint32_t bits, int dropped) {
  return (bits + (1U << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
}

constexpr std::uint32_t kHalfSign = 0x8000;
constexpr std::uint32_t kHalfInfinity = 0x7C00;
constexpr std::uint32_t kHalfMinNormal = 0x0400;
constexpr int kHalfDroppedBits = 24 - 11;
/// The difference between the exponent biases of float32 and float16, in float32's exponent field.
constexpr std::uint32_t kHalfRebias = (127 - 15) << 23;

float value_of_half(std::uint32_t bits) {
  const std::uint32_t magnitude = bits & ~kHalfSign;
  if (magnitude > kHalfInfinity) return std::numeric_limits<float>::quiet_NaN();
  const float value = magnitude == kHalfInfinity ? std::numeric_limits<float>::infinity()
                      : magnitude < kHalfMinNormal
                          ? static_cast<float>(magnitude) * 0x1p-24F
                          : same_bits<float>((magnitude << kHalfDroppedBits) + kHalfRebias);
  return (bits & kHalfSign) != 0 ? -value : value;
}

std::uint32_t half_of(float value) {
  if (std::isnan(value)) return kHalfInfinity | kHalfMinNormal >> 1;
  const std::uint32_t sign = std::signbit(value) ? kHalfSign : 0;
  const float magnitude = std::abs(value);
  if (magnitude >= 0x1p16F) return sign | kHalfInfinity;
  if (magnitude < 0x1p-14F)
    return sign | static_cast<std::uint32_t>(std::rint(magnitude * 0x1p24F));
  return sign | round_off(same_bits<std::uint32_t>(magnitude) - kHalfRebias, kHalfDroppedBits);
}

/// A sum is rounded to double and then to the narrower format. That gives the same result as
/// rounding once, because each format on the way has at least 2p + 2 bits of precision, where the
/// next format has p.
std::uint64_t combine_floats(const Reduction& reduction, std::uint64_t a, std::uint64_t b) {
  const double x = reduction.format.value_of(a);
  const double y = reduction.format.value_of(b);
  if (reduction.op == Operator::kSum || std::isnan(x) || std::isnan(y))
    return reduction.format.bits_of(x + y);
  const bool is_less = x < y || (x == y && std::signbit(x));
  return is_less == (reduction.op == Operator::kMin) ? a : b;
}

}  // namespace

std::uint64_t NumberFormat::load(const std::uint8_t* element) const {
  std::uint64_t bits = 0;
  for (int i = 0; i < bytes; ++i) bits |= std::uint64_t{element[i]} << (8 * i);
  return bits;
}

void NumberFormat::store(std::uint64_t bits, std::uint8_t* element) const {
  for (int i = 0; i < bytes; ++i) element[i] = static_cast<std::uint8_t>(bits >> (8 * i));
}

double NumberFormat::value_of(std::uint64_t bits) const {
  const auto low = static_cast<std::uint32_t>(bits);
  if (bytes == 8) return same_bits<double>(bits);
  if (precision_bits == kFloat16.precision_bits) return value_of_half(low);
  return same_bits<float>(bytes == 4 ? low : low << 16);
}

std::uint64_t NumberFormat::bits_of(double value) const {
  if (std::isnan(value)) value = std::numeric_limits<double>::quiet_NaN();
  if (bytes == 8) return same_bits<std::uint64_t>(value);
  const auto narrow = static_cast<float>(value);
  if (precision_bits == kFloat16.precision_bits) return half_of(narrow);
  const auto bits = same_bits<std::uint32_t>(narrow);
  return bytes == 4 ? bits : round_off(bits, 16);
}

std::uint64_t Reduction::combine(std::uint64_t a, std::uint64_t b) const {
  if (is_bitwise(op)) return op == Operator::kAnd ? a & b : op == Operator::kOr ? a | b : a ^ b;
  if (format.is_float()) return combine_floats(*this, a, b);
  if (op == Operator::kSum) return (a + b) & (~std::uint64_t{0} >> (64 - 8 * format.bytes));
  const bool is_less = format.kind == NumberFormat::Kind::kSigned
                           ? format.extend_sign(a) < format.extend_sign(b)
                           : a < b;
  return is_less == (op == Operator::kMin) ? a : b;
}

void Reduction::fold(std::uint8_t* accumulator, const std::uint8_t* operand, Bytes bytes) const {
  for (Bytes at = 0; at + format.bytes <= bytes; at += format.bytes) {
    format.store(combine(format.load(accumulator + at), format.load(operand + at)),
                 accumulator + at);
  }
}

}  // namespace weft
