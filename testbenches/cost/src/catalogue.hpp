#pragma once

#include <array>

#include "coefficients.hpp"

namespace weft {

/// The kinds of part in a bill of materials.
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

/// The name of each Part, in the enum's order.
constexpr std::array<const char*, 9> kPartNames{"switch",           "adapter",   "passive copper",
                                                "active copper",    "fibre",     "pluggable optic",
                                                "long-reach optic", "LPO optic", "CPO optic"};

/// A price and a power, and whether each comes from default or from given coefficients.
struct Quote {
  double price = 0;
  double watts = 0;
  Basis price_basis{};
  Basis watts_basis{};
};

/// The price and power of one part at this rate. For a switch, they are those of one port.
Quote quote_of(Part part, BitsPerSecond rate, Coefficients& coefficients);

/// The longest cable, in metres, that copper or an optic can drive at this rate. Returns nothing if
/// the part is not made for the rate.
std::optional<double> reach_of(Part part, BitsPerSecond rate, Coefficients& coefficients);

/// The optic that the scenario prefers.
Part preferred_optic(const Settings& settings);

/// True if a rate is below half of 400 Gb/s or above twice 800 Gb/s, the two rates for which Weft
/// has figures.
bool is_far_from_quoted_rates(BitsPerSecond rate);

}  // namespace weft
