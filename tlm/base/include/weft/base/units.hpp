#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include <weft/base/quantity.hpp>

namespace weft {

using Picoseconds = Quantity<struct PicosecondUnit>;
using Bytes = Quantity<struct ByteUnit>;
using BitsPerSecond = Quantity<struct BitPerSecondUnit>;
using Hertz = Quantity<struct HertzUnit>;
using Cycles = Quantity<struct CycleUnit>;
/// Of a switch's packet memory.
using Cells = Quantity<struct CellUnit>;

/// In place of a limit on a count or a size.
constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();

constexpr Picoseconds kNanosecond = 1'000;
constexpr Picoseconds kMicrosecond = 1'000'000;
constexpr Picoseconds kMillisecond = 1'000'000'000;
constexpr Picoseconds kSecond = 1'000'000'000'000;
constexpr Picoseconds kNever = kUnlimited;
/// The latest time that input may name. Sums of a few such times still fit in 64 bits.
constexpr Picoseconds kLatestTime = 1'000'000 * kSecond;

constexpr BitsPerSecond kMbps = 1'000'000;
constexpr BitsPerSecond kGbps = 1'000'000'000;

/// The plain number of a quantity, for arithmetic that has no unit.
constexpr std::int64_t count_of(std::int64_t quantity) { return quantity; }

constexpr std::int64_t divide_up(std::int64_t amount, std::int64_t unit) {
  return (amount + unit - 1) / unit;
}

/// The memory that some cells take.
constexpr Bytes bytes_in(Cells cells, Bytes cell_bytes) { return cells * cell_bytes; }

/// amount x numerator / denominator, rounded down, with no overflow in the product.
constexpr std::int64_t scale(std::int64_t amount, std::int64_t numerator,
                             std::int64_t denominator) {
  if (std::int64_t product = 0; !__builtin_mul_overflow(amount, numerator, &product))
    return product / denominator;  // which is far faster
  return static_cast<std::int64_t>(static_cast<__int128_t>(amount) * numerator / denominator);
}

/// The time that bytes take at a rate, rounded down.
constexpr Picoseconds time_to_send(Bytes bytes, BitsPerSecond rate) {
  return scale(bytes, 8 * kSecond, rate);
}

/// The bytes that a rate carries in a time, rounded down.
constexpr Bytes bytes_sent_in(Picoseconds time, BitsPerSecond rate) {
  return scale(time, rate, 8 * kSecond);
}

constexpr double in_ns(Picoseconds time) { return static_cast<double>(time) / kNanosecond; }

/// A quotient of counts as a real number.
constexpr double ratio(std::int64_t part, std::int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

// Each parser takes a number and a unit, in any letter case and with or without a space, and
// throws ValueError for anything else. Only a size may be a bare number.
Bytes parse_size(std::string_view text);
Picoseconds parse_duration(std::string_view text);
/// Also takes InfiniBand's names for four-lane links, SDR to XDR.
BitsPerSecond parse_rate(std::string_view text);
Hertz parse_frequency(std::string_view text);
double parse_metres(std::string_view text);

/// A bare number of `unit`, as trace files write times.
Picoseconds parse_time_in(std::string_view number, Picoseconds unit);

// For people: four significant digits in a fitting unit.
std::string format_size(Bytes bytes);
std::string format_duration(Picoseconds time);
std::string format_rate(double bits_per_second);

/// Nanoseconds with three decimals, which is exact.
std::string format_exact_ns(Picoseconds time);

}  // namespace weft
