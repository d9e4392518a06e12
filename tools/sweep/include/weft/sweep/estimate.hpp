#pragma once

#include <optional>
#include <vector>

namespace weft {

/// The mean of independent samples, and how far off it may be.
struct Estimate {
  /// There must be a sample.
  explicit Estimate(const std::vector<double>& samples);

  double mean = 0;
  /// Half of the 95% confidence interval, by Student's t. One sample gives none.
  std::optional<double> margin;
};

}  // namespace weft
