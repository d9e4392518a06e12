#pragma once

// How the `auto` values of the shipped congestion schemes follow the rate of an adapter's link.
// docs/internals/blocks/congestion_control.md gives the rules and their reasons.

#include <algorithm>

#include <weft/base/units.hpp>

namespace weft {

/// Each scheme has base values, which hold unchanged on links of up to this rate.
constexpr BitsPerSecond kBaseLinkRate = 100 * kGbps;

constexpr bool is_fast_link(BitsPerSecond line_rate) { return line_rate > kBaseLinkRate; }

/// On a fast link, the rate that is the same share of it as `base_rate` is of 100 Gb/s.
inline BitsPerSecond scaled_to_link(BitsPerSecond base_rate, BitsPerSecond line_rate) {
  return scale(base_rate, std::max(line_rate, kBaseLinkRate), kBaseLinkRate);
}

}  // namespace weft
