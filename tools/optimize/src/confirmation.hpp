#pragma once

#include <string>
#include <vector>

#include <weft/optimize/optimization.hpp>

namespace weft {

/// From 1, in the order in which the designs were tried.
inline std::string design_number(std::size_t design) { return std::to_string(design + 1); }

/// What fresh seeds say of a design that was on the front.
struct Confirmation {
  /// A mean that is worse than the search's figure by more than this share has not held up.
  static constexpr double kTolerance = 0.05;

  Confirmation(const Optimization& study, std::size_t design);

  /// "held", "worse", "beaten", "failed" or "unconfirmed".
  std::string verdict;
  /// For those that did not hold up.
  std::string reason;
};

/// A metric on each fresh seed that measured it.
std::vector<double> fresh_samples(const Optimization& study, std::size_t design,
                                  const std::string& metric);

/// Those that were on the front until they failed on a fresh seed.
std::vector<std::size_t> rejected_designs(const Optimization& study);

}  // namespace weft
