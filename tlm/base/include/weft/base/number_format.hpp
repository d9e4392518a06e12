#pragma once

#include <array>
#include <cstdint>

#include <weft/base/units.hpp>

namespace weft {

/// The data type of the elements of a buffer that is reduced. Elements are little-endian.
struct NumberFormat {
  enum class Kind : std::uint8_t { kSigned, kUnsigned, kFloat };

  const char* name;
  Kind kind;
  int bytes;
  int precision_bits = 0;  ///< of a floating-point significand, its hidden bit included

  bool is_float() const { return kind == Kind::kFloat; }

  std::uint64_t load(const std::uint8_t* element) const;
  /// Stores the low bits, as many as an element has.
  void store(std::uint64_t bits, std::uint8_t* element) const;

  /// Convert between an element's bits and its value, for floating-point formats. `bits_of` rounds
  /// to nearest even, through float32 for the 16-bit formats. It encodes every NaN as the quiet NaN
  /// with no sign or payload.
  double value_of(std::uint64_t bits) const;
  std::uint64_t bits_of(double value) const;

  /// The value of an element of a signed integer format.
  std::int64_t extend_sign(std::uint64_t bits) const {
    return static_cast<std::int64_t>(bits << (64 - 8 * bytes)) >> (64 - 8 * bytes);
  }
};

constexpr NumberFormat kUint8{"uint8", NumberFormat::Kind::kUnsigned, 1};
constexpr NumberFormat kInt32{"int32", NumberFormat::Kind::kSigned, 4};
constexpr NumberFormat kFloat16{"float16", NumberFormat::Kind::kFloat, 2, 11};
constexpr NumberFormat kBfloat16{"bfloat16", NumberFormat::Kind::kFloat, 2, 8};
constexpr NumberFormat kFloat32{"float32", NumberFormat::Kind::kFloat, 4, 24};
constexpr NumberFormat kFloat64{"float64", NumberFormat::Kind::kFloat, 8, 53};

constexpr std::array<NumberFormat, 12> kNumberFormats{{
    {"int8", NumberFormat::Kind::kSigned, 1},
    {"int16", NumberFormat::Kind::kSigned, 2},
    kInt32,
    {"int64", NumberFormat::Kind::kSigned, 8},
    kUint8,
    {"uint16", NumberFormat::Kind::kUnsigned, 2},
    {"uint32", NumberFormat::Kind::kUnsigned, 4},
    {"uint64", NumberFormat::Kind::kUnsigned, 8},
    kFloat16,
    kBfloat16,
    kFloat32,
    kFloat64,
}};

/// How a reduction combines two elements.
enum class Operator : std::uint8_t { kSum, kMin, kMax, kAnd, kOr, kXor };

/// The operators' names, in the order of Operator.
constexpr std::array<const char*, 6> kOperatorNames{"sum", "min", "max", "and", "or", "xor"};

/// True for and, or and xor.
constexpr bool is_bitwise(Operator op) { return op >= Operator::kAnd; }

/// An operator applied to elements of one format. Integer sums wrap. Floating-point sums follow
/// IEEE 754, rounded to nearest even. Min and max propagate a NaN, and order -0 below +0.
struct Reduction {
  NumberFormat format = kFloat32;
  Operator op = Operator::kSum;

  std::uint64_t combine(std::uint64_t a, std::uint64_t b) const;

  /// Combines each element of the operand into the accumulator's.
  void fold(std::uint8_t* accumulator, const std::uint8_t* operand, Bytes bytes) const;
};

}  // namespace weft
