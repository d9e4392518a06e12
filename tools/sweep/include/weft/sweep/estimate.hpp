#pragma once

#include <optional>
#include <string>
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

/// "1.412 ms ± 7.5%", or the mean alone if it has no spread.
std::string format_estimate(const std::string& metric, const Estimate& estimate);

}  // namespace weft
