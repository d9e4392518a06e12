#include "confirmation.hpp"

#include <cmath>

#include <fmt/format.h>

#include <weft/report/metric_units.hpp>
#include <weft/sweep/estimate.hpp>

namespace weft {

Confirmation::Confirmation(const Optimization& study, std::size_t design) {
  const std::vector<Trial>& trials = study.trials_of(design);
  verdict = trials.size() == 1 ? "unconfirmed" : "held";
  if (trials.size() == 1) return;
  // A design gets no more seeds after a failure, so only the last run can have failed.
  if (!trials.back().passed()) {
    verdict = "failed";
    reason =
        fmt::format("with seed {}, {}", study.seed_of(trials.size() - 1), trials.back().reason());
    return;
  }
  if (const auto other = study.search().beaten_by(design)) {
    verdict = "beaten";
    reason = fmt::format("design {} beats it", design_number(*other));
    if (const std::size_t others = study.trials_of(*other).size(); others != trials.size())
      reason += " on the seeds that both had";
    return;
  }
  for (const auto& [metric, is_maximized] : study.objectives()) {
    const double first = trials.front().summary.metrics.at(metric);
    const double mean = Estimate(fresh_samples(study, design, metric)).mean;
    if ((is_maximized ? first - mean : mean - first) <= kTolerance * std::abs(first)) continue;
    verdict = "worse";
    reason += fmt::format("{}{} is {}, not {}", reason.empty() ? "" : "; ", metric,
                          format_metric(metric, mean), format_metric(metric, first));
  }
}

std::vector<double> fresh_samples(const Optimization& study, std::size_t design,
                                  const std::string& metric) {
  const std::vector<Trial>& trials = study.trials_of(design);
  std::vector<double> samples;
  for (std::size_t run = 1; run < trials.size(); ++run) {
    const auto& metrics = trials[run].summary.metrics;
    if (metrics.count(metric) != 0) samples.push_back(metrics.at(metric));
  }
  return samples;
}

std::vector<std::size_t> rejected_designs(const Optimization& study) {
  std::vector<std::size_t> designs;
  for (std::size_t design = 0; design < study.search().tried().size(); ++design) {
    if (study.search().tried()[design].has_failed_later()) designs.push_back(design);
  }
  return designs;
}

}  // namespace weft
