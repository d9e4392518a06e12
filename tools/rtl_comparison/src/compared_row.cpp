#include <array>
#include <cmath>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/rtl_comparison/compared_row.hpp>

namespace weft {

const char* TrafficCase::pattern_name() const {
  constexpr std::array kNames{"idle", "one pair", "all pairs", "uniform", "scenario"};
  return kNames.at(static_cast<std::size_t>(pattern));
}

std::string TrafficCase::description() const {
  if (pattern == Pattern::kScenario) return "the scenario's traffic";
  const std::string size = with_commas(payload_bytes) + " B";
  if (pattern == Pattern::kIdle) return "lone packets of " + size;
  return fmt::format("{} at {:g}% load ({})", size, 100 * load, pattern_name());
}

bool Deviation::is_within_tolerance() const {
  constexpr double kRounding = 1e-9;
  return std::abs(error) <= tolerance + kRounding;
}

bool ComparedRow::is_saturated() const {
  constexpr double kMinShareDelivered = 0.97;
  return std::isinf(rtl.mean_latency_ns) ||
         (offered_gbps &&
          (traffic.load >= 1 || rtl.goodput_gbps < kMinShareDelivered * *offered_gbps));
}

std::vector<Deviation> ComparedRow::deviations_of(const RunFigures& figures,
                                                  double cycle_ns) const {
  using Measure = Deviation::Measure;
  if (traffic.pattern == TrafficCase::Pattern::kIdle)
    return {{Measure::kIdleLatency, figures.mean_latency_ns - rtl.mean_latency_ns, cycle_ns}};
  std::vector<Deviation> deviations{{Measure::kThroughput,
                                     figures.goodput_gbps / rtl.goodput_gbps - 1,
                                     Deviation::kThroughputTolerance}};
  if (!is_saturated()) {
    deviations.push_back({Measure::kLatency, figures.mean_latency_ns / rtl.mean_latency_ns - 1,
                          Deviation::kLatencyTolerance});
  }
  return deviations;
}

}  // namespace weft
