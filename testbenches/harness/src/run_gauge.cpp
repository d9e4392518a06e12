#include <algorithm>

#include <weft/harness/forecast.hpp>

namespace weft {
namespace {

/// Starting and finishing a flow costs about as much as simulating this many packets.
constexpr double kWorkPerFlow = 2;

}  // namespace

RunGauge::RunGauge(const RunPlan& plan) : stop_ps_(plan.stop_ps) {
  if (!plan.fabric.has_packets) {  // the sources' counts and sizes assume the packet level
    planned_flows_.reset();
    return;
  }
  for (const NamedSource& named : plan.sources) {
    const auto count = named.source->message_count();
    planned_flows_ =
        planned_flows_ && count ? std::optional(*planned_flows_ + *count) : std::nullopt;
  }
  if (planned_flows_) {
    work_per_flow_ = kWorkPerFlow;
    planned_work_ += work_per_flow_ * static_cast<double>(*planned_flows_);
  }
  if (const TrafficForecast forecast(plan); forecast.unknown_sources().empty()) {
    work_per_byte_ = 1 / static_cast<double>(plan.fabric.link.framing.mtu_bytes);
    planned_work_ += work_per_byte_ * forecast.payload_bytes();
  }
}

double RunGauge::fraction_done(Picoseconds now, std::int64_t finished_flows,
                               Bytes delivered_bytes) const {
  const double work = work_per_byte_ * static_cast<double>(delivered_bytes) +
                      work_per_flow_ * static_cast<double>(finished_flows);
  return std::max(planned_work_ > 0 ? work / planned_work_ : 0,
                  stop_ps_ == kLatestTime ? 0 : ratio(now, stop_ps_));
}

}  // namespace weft
