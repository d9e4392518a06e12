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
/// Cells are the units in which a switch allocates its packet memory.
using Cells = Quantity<struct CellUnit>;

/// The value of a limit, on a count or a size, that is not set.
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

/// Divides and rounds up.
constexpr std::int64_t divide_up(std::int64_t amount, std::int64_t unit) {
  return (amount + unit - 1) / unit;
}

/// The size of a number of cells.
constexpr Bytes bytes_in(Cells cells, Bytes cell_bytes) { return cells * cell_bytes; }

/// Computes amount x numerator / denominator, rounded down. The product cannot overflow.
constexpr std::int64_t scale(std::int64_t amount, std::int64_t numerator,
                             std::int64_t denominator) {
  if (std::int64_t product = 0; !__builtin_mul_overflow(amount, numerator, &product))
    return product / denominator;  // far faster than a 128-bit division
  return static_cast<std::int64_t>(static_cast<__int128_t>(amount) * numerator / denominator);
}

/// The time to send some bytes at a rate, rounded down.
constexpr Picoseconds time_to_send(Bytes bytes, BitsPerSecond rate) {
  return scale(bytes, 8 * kSecond, rate);
}

/// The bytes that a rate carries in a time, rounded down.
constexpr Bytes bytes_sent_in(Picoseconds time, BitsPerSecond rate) {
  return scale(time, rate, 8 * kSecond);
}

/// A time in nanoseconds.
constexpr double in_ns(Picoseconds time) { return static_cast<double>(time) / kNanosecond; }

/// A quotient of counts as a real number.
constexpr double ratio(std::int64_t part, std::int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

// Each parser takes a number and a unit, in any letter case and with or without a space. It throws
// ValueError for anything else.
/// Parses a size, such as "32MiB". A bare number is in bytes; the other parsers require a unit.
Bytes parse_size(std::string_view text);
/// Parses a time, such as "1us".
Picoseconds parse_duration(std::string_view text);
/// Parses a rate, such as "400Gbps", or InfiniBand's name for a four-lane link, SDR to XDR.
BitsPerSecond parse_rate(std::string_view text);
/// Parses a frequency, such as "1.2GHz".
Hertz parse_frequency(std::string_view text);
/// Parses a length, such as "100m".
double parse_metres(std::string_view text);

/// Parses a bare number as a multiple of `unit`. Trace files write times this way.
Picoseconds parse_time_in(std::string_view number, Picoseconds unit);

/// Formats a size for reading, with four significant digits and a suitable unit.
std::string format_size(Bytes bytes);
/// Formats a time in the same way as `format_size`.
std::string format_duration(Picoseconds time);
/// Formats a rate in the same way as `format_size`.
std::string format_rate(double bits_per_second);

/// Formats a time as nanoseconds with three decimals, which is exact.
std::string format_exact_ns(Picoseconds time);

}  // namespace weft
