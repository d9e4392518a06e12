#include "run_progress.hpp"

#include <fmt/format.h>

#include "terminal.hpp"

namespace weft {

std::string RunProgress::describe() {
  constexpr double kMinFractionToEstimate = 1e-5;
  const RunPlan& plan = bench_.plan();
  const auto now = std::chrono::steady_clock::now();
  if (!gauge_) gauge_.emplace(plan);
  const FlowStatistics& statistics = bench_.statistics();
  const DeliveryStatistics::Tally& delivered = statistics.deliveries().all();
  const double done = gauge_->fraction_done(bench_.wheel().now(), statistics.finished(),
                                            delivered.warmup_bytes + delivered.bytes);
  const auto planned_flows = gauge_->planned_flows();
  // Nothing is delivered while the fabric fills, so the speed is measured from the first progress.
  if (!first_progress_ && done > 0) first_progress_ = {now, done};
  const double gained = first_progress_ ? done - first_progress_->second : 0;
  const std::chrono::duration<double> taken =
      now - (first_progress_ ? first_progress_->first : now);
  return fmt::format(
      "{}{} simulated, {}{} flows finished{}", format_duration(bench_.wheel().now()),
      plan.stop_ps == kLatestTime ? "" : " of " + format_duration(plan.stop_ps),
      with_commas(statistics.finished()), planned_flows ? " of " + with_commas(*planned_flows) : "",
      gained < kMinFractionToEstimate || done >= 1
          ? ""
          : fmt::format(", about {} left", rough_time(taken.count() * (1 - done) / gained)));
}

}  // namespace weft
