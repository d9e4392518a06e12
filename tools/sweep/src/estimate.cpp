#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include <weft/report/metric_units.hpp>
#include <weft/runners/short_names.hpp>
#include <weft/sweep/estimate.hpp>

namespace weft {
namespace {

/// The 97.5% quantile of Student's t. For few degrees of freedom it comes from a table. Beyond the
/// table, a series around the normal quantile is within 0.01%.
double student_t(std::size_t degrees_of_freedom) {
  constexpr std::array kFew{12.7062, 4.3027, 3.1824, 2.7764, 2.5706,
                            2.4469,  2.3646, 2.3060, 2.2622};
  if (degrees_of_freedom <= kFew.size()) return kFew[degrees_of_freedom - 1];
  const double inverse = 1 / static_cast<double>(degrees_of_freedom);
  return 1.959964 + inverse * (2.372272 + inverse * (2.822499 + inverse * 2.555850));
}

}  // namespace

Estimate::Estimate(const std::vector<double>& samples, std::size_t seeds_run)
    : count(samples.size()), seeds(std::max(seeds_run, count)) {
  // With Welford's update, equal samples give exactly their own value as the mean, and no spread.
  double taken = 0;
  double squares = 0;
  for (const double sample : samples) {
    const double distance = sample - mean;
    mean += distance / ++taken;
    squares += distance * (sample - mean);
  }
  if (count > 1 && !is_partial())
    margin = student_t(count - 1) * std::sqrt(squares / (taken - 1) / taken);
}

std::string format_estimate(const std::string& metric, const Estimate& estimate) {
  std::string mean = format_metric(metric, estimate.mean);
  if (estimate.is_partial())
    return fmt::format("{} ({} of {} seeds)", mean, estimate.count, estimate.seeds);
  if (estimate.margin.value_or(0) == 0) return mean;
  const double percent = 100 * *estimate.margin / std::abs(estimate.mean);
  return fmt::format("{} ± {:.{}f}%", mean, percent, percent < 1 ? 2 : percent < 10 ? 1 : 0);
}

Texts partial_lines(const Texts& phrases) {
  if (phrases.empty()) return {};
  return {
      fmt::format("Measured by only some seeds: {}. Those may be the lucky ones, so their mean "
                  "has no interval.",
                  first_of(phrases))};
}

}  // namespace weft
