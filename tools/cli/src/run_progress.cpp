#include "run_progress.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <weft/harness/forecast.hpp>

#include "terminal.hpp"

namespace weft {

RunProgress::RunProgress(Testbench& bench) : bench_(bench) {
  for (const NamedSource& named : bench.plan().sources) {
    const auto count = named.source->message_count();
    planned_flows_ =
        planned_flows_ && count ? std::optional(*planned_flows_ + *count) : std::nullopt;
  }
}

/// A run ends at its stop time or with its traffic, whichever comes first. Bytes that are delivered
/// during a warm-up are not counted, so flows must then stand in for them.
double RunProgress::fraction_done() {
  const RunPlan& plan = bench_.plan();
  if (!planned_bytes_) {
    const TrafficForecast forecast(plan);
    planned_bytes_ =
        forecast.unknown_sources().empty() && plan.warmup_ps == 0 ? forecast.payload_bytes() : 0;
  }
  const FlowStatistics& statistics = bench_.statistics();
  const double of_traffic =
      *planned_bytes_ > 0  ? static_cast<double>(statistics.delivered_bytes()) / *planned_bytes_
      : planned_flows_ > 0 ? ratio(statistics.finished(), *planned_flows_)
                           : 0;
  return std::max(of_traffic,
                  plan.stop_ps == kLatestTime ? 0 : ratio(bench_.wheel().now(), plan.stop_ps));
}

std::string RunProgress::describe() {
  constexpr double kLeastTellingFraction = 1e-5;
  const RunPlan& plan = bench_.plan();
  const auto now = std::chrono::steady_clock::now();
  const double done = fraction_done();
  // Nothing is delivered while the fabric fills, so the pace counts from the first sign of
  // progress.
  if (!first_sign_ && done > 0) first_sign_ = {now, done};
  const double gained = first_sign_ ? done - first_sign_->second : 0;
  const std::chrono::duration<double> taken = now - (first_sign_ ? first_sign_->first : now);
  return fmt::format(
      "{}{} simulated, {}{} flows finished{}", format_duration(bench_.wheel().now()),
      plan.stop_ps == kLatestTime ? "" : " of " + format_duration(plan.stop_ps),
      with_commas(bench_.statistics().finished()),
      planned_flows_ ? " of " + with_commas(*planned_flows_) : "",
      gained < kLeastTellingFraction || done >= 1
          ? ""
          : fmt::format(", about {} left", rough_time(taken.count() * (1 - done) / gained)));
}

}  // namespace weft
