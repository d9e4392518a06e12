#pragma once

#include <string>
#include <vector>

#include <weft/optimize/optimization.hpp>

namespace weft {

/// A design's number in the output. Designs are numbered from 1, in the order in which they were
/// tried.
inline std::string design_number(std::size_t design) { return std::to_string(design + 1); }

/// How a design of the Pareto front did when it was run again with new seeds.
struct Confirmation {
  /// A design gets the verdict "worse" if its mean is worse than the search's result by more than
  /// this share.
  static constexpr double kTolerance = 0.05;

  Confirmation(const Optimization& study, std::size_t design);

  /// "held", "worse", "beaten", "failed" or "unconfirmed".
  std::string verdict;
  /// The explanation of the verdicts "worse", "beaten" and "failed".
  std::string reason;
};

/// A metric's value for each new seed that measured it.
std::vector<double> fresh_samples(const Optimization& study, std::size_t design,
                                  const std::string& metric);

/// The designs that were on the front until they failed with a new seed.
std::vector<std::size_t> rejected_designs(const Optimization& study);

}  // namespace weft
