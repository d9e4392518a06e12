#pragma once

#include <optional>
#include <string>
#include <vector>

namespace weft {

/// The mean of independent samples, and how far off it may be.
struct Estimate {
  /// There must be a sample. `seeds_run` counts those that gave none too.
  explicit Estimate(const std::vector<double>& samples, std::size_t seeds_run = 0);

  /// Only some seeds measured it. They are no fair sample: they may be the fastest.
  bool is_partial() const { return count < seeds; }

  double mean = 0;
  /// Half of the 95% confidence interval, by Student's t. One sample gives none, nor does a
  /// partial estimate.
  std::optional<double> margin;
  std::size_t count;
  std::size_t seeds;
};

/// "1.412 ms ± 7.5%", "1.412 ms (2 of 6 seeds)", or the mean alone if it has no spread.
std::string format_estimate(const std::string& metric, const Estimate& estimate);

/// The warning that goes with partial estimates, from a phrase for each. None if there are none.
std::vector<std::string> partial_lines(const std::vector<std::string>& phrases);

}  // namespace weft
