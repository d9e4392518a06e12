#pragma once

#include <array>

#include "coefficients.hpp"

namespace weft {

enum class Part : std::uint8_t {
  kSwitch,
  kAdapter,
  kPassiveCopper,
  kActiveCopper,
  kFibre,
  kPluggable,
  kLongReach,
  kLpo,
  kCpo,
};

/// In the order of Part.
constexpr std::array<const char*, 9> kPartNames{"switch",           "adapter",   "passive copper",
                                                "active copper",    "fibre",     "pluggable optic",
                                                "long-reach optic", "LPO optic", "CPO optic"};

struct Quote {
  double price = 0;
  double watts = 0;
  Basis price_basis{};
  Basis watts_basis{};
};

/// Of one part at a rate; for a switch, of one of its ports.
Quote quote_of(Part part, BitsPerSecond rate, Coefficients& coefficients);

/// The longest cable that copper or an optic of this rate can drive, in metres. Unset if it is not
/// made for the rate.
std::optional<double> reach_of(Part part, BitsPerSecond rate, Coefficients& coefficients);

/// The optic that the scenario prefers.
Part preferred_optic(const Settings& settings);

/// True if a rate is more than twofold from the nearer of those that have figures.
bool is_far_from_quoted_rates(BitsPerSecond rate);

}  // namespace weft
