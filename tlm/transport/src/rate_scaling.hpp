#pragma once

// How the `auto` values of the shipped congestion control schemes scale with the rate of an
// adapter's link. docs/internals/blocks/congestion_control.md gives the rules and their reasons.

#include <algorithm>

#include <weft/base/units.hpp>

namespace weft {

/// Each scheme has base values, which apply unchanged on links of up to this rate.
constexpr BitsPerSecond kBaseLinkRate = 100 * kGbps;

constexpr bool is_fast_link(BitsPerSecond line_rate) { return line_rate > kBaseLinkRate; }

/// Scales a base rate for a link faster than 100 Gb/s, so that it stays the same fraction of the
/// link's rate.
inline BitsPerSecond scaled_to_link(BitsPerSecond base_rate, BitsPerSecond line_rate) {
  return scale(base_rate, std::max(line_rate, kBaseLinkRate), kBaseLinkRate);
}

}  // namespace weft
