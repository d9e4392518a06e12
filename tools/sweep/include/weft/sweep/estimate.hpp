#pragma once

#include <optional>
#include <string>
#include <vector>

namespace weft {

/// The mean of independent samples, with its confidence interval.
struct Estimate {
  /// `samples` must not be empty. `seeds_run` also counts the seeds that gave no sample.
  explicit Estimate(const std::vector<double>& samples, std::size_t seeds_run = 0);

  /// True if only some seeds measured the metric. Those seeds are not a fair sample: they may be
  /// the fastest runs.
  bool is_partial() const { return count < seeds; }

  double mean = 0;
  /// Half the width of the 95% confidence interval, by Student's t. Unset for a single sample, and
  /// for a partial estimate.
  std::optional<double> margin;
  std::size_t count;
  std::size_t seeds;
};

/// "1.412 ms ± 7.5%", "1.412 ms (2 of 6 seeds)", or the mean alone if it has no spread.
std::string format_estimate(const std::string& metric, const Estimate& estimate);

/// The warning about partial estimates, made from a phrase for each. Empty if there are none.
std::vector<std::string> partial_lines(const std::vector<std::string>& phrases);

}  // namespace weft
