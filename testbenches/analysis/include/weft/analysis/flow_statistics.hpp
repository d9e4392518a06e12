#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <weft/analysis/delivery_statistics.hpp>
#include <weft/base/distribution.hpp>
#include <weft/base/metrics.hpp>
#include <weft/base/released.hpp>
#include <weft/network/flow.hpp>
#include <weft/network/network.hpp>

namespace weft {

/// The names of a Timeline's stages, as the metrics `stage.NAME_ns` have them.
constexpr std::array<const char*, Timeline::kStages> kStageNames{
    "post", "doorbell", "descriptor", "schedule", "dma_read", "send", "network", "completion"};

/// Measures flows and deliveries, for the whole run and for each traffic source.
class FlowStatistics : public ReleasedMembers<FlowStatistics> {
 public:
  explicit FlowStatistics(Picoseconds warmup_ps) : warmup_ps_(warmup_ps), deliveries_(warmup_ps) {}

  /// Returns the number of the source with this name, and adds the source if it is new.
  std::uint16_t source_named(const std::string& name);
  const std::string& name_of(SourceId group) const { return sources_[group].name; }

  /// Declares how many flows a source will start. With no value, the source goes on for ever.
  void set_planned(SourceId group, std::optional<std::int64_t> flows) {
    sources_[group].planned = flows;
  }

  /// Records that a source has begun to send. What it sends need not be flows.
  void on_began(SourceId source, Picoseconds now);
  void on_started(const Flow& flow);
  void on_finished(const Flow& flow);
  /// Removes an abandoned flow from the counts, as if it had never started.
  void on_abandoned(const Flow& flow);
  /// Records that a source which could not declare its number of flows has started its last flow.
  void on_ended(SourceId group, Picoseconds now);
  DeliveryStatistics& deliveries() { return deliveries_; }
  const DeliveryStatistics& deliveries() const { return deliveries_; }

  /// The completed flows that lost the most time against their best, worst first. At most 256 are
  /// kept.
  std::vector<Flow> slowest_flows() const;

  std::int64_t started() const { return all_.started; }
  std::int64_t finished() const { return all_.completed + all_.failed; }
  /// This time and `last_activity_ps` are 0 until a flow has started.
  Picoseconds first_start_ps() const { return all_.started == 0 ? 0 : all_.first_start_ps; }
  Picoseconds last_activity_ps() const {
    return std::max(last_finish_ps_, deliveries_.all().last_ps);
  }

  const Distribution& latency_ns() const { return deliveries_.all().latency_ns; }
  Bytes delivered_bytes() const { return deliveries_.all().bytes; }

  /// Sets the metrics. `cut_off_ps` is the time at which the run ended, if traffic was still going
  /// on then.
  void report(Metrics& metrics, std::optional<Picoseconds> cut_off_ps) const;

 private:
  struct Tally {
    std::string name;
    std::optional<std::int64_t> planned = 0;
    std::int64_t started = 0;
    std::int64_t completed = 0;
    std::int64_t failed = 0;
    Distribution completion_ns{};
    Distribution slowdown{};
    std::array<__int128_t, Timeline::kStages> stage_sums_ps{};
    Picoseconds first_start_ps = kNever;
  };

  void report(const Tally& group, std::optional<SourceId> source, Metrics& metrics,
              std::optional<Picoseconds> cut_off_ps) const;

  Picoseconds warmup_ps_;
  Picoseconds last_finish_ps_ = 0;
  DeliveryStatistics deliveries_;
  Tally all_;
  std::vector<Tally> sources_;
  std::map<std::string, std::uint16_t> source_ids_;

  std::vector<Flow> slowest_;  ///< a heap, with the flow that lost least on top
};

}  // namespace weft
