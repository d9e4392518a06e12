#include <algorithm>

#include <weft/analysis/flow_statistics.hpp>

namespace weft {
namespace {

constexpr auto kEach = Metric::Scope::kRunAndSources;

const Metric kTotal("flows.total", "Flows that were started.", kEach);
const Metric kCompleted(
    "flows.completed",
    "Reliable flows that were acknowledged, and unreliable ones that left their sender.", kEach);
const Metric kFailed("flows.failed", "Flows that ran out of retries.", kEach);
const Metric kFctMin("fct.min_ns",
                     "The minimum completion time. A flow's completion time runs from its start to "
                     "its completion at the sender.",
                     kEach);
const Metric kFctMean("fct.mean_ns", "The mean completion time.", kEach);
const Metric kFctP50("fct.p50_ns", "The median completion time.", kEach);
const Metric kFctP99("fct.p99_ns", "The 99th percentile of completion time.", kEach);
const Metric kFctMax("fct.max_ns", "The maximum completion time.", kEach);
const Metric kSlowdownMin(
    "slowdown.min",
    "The minimum slowdown. A flow's slowdown is its completion time divided by the computed best "
    "time for the same flow alone on its path. It is never clamped.",
    kEach);
const Metric kSlowdownP50("slowdown.p50", "The median slowdown.", kEach);
const Metric kSlowdownP95("slowdown.p95", "The 95th percentile of slowdown.", kEach);
const Metric kSlowdownP99("slowdown.p99", "The 99th percentile of slowdown.", kEach);
const Metric kGoodput(
    "goodput_gbps",
    "The rate of payload delivered to all hosts. It is measured from the first start, or from "
    "`warmup`, to the last delivery, or to `stop` if traffic goes on.",
    kEach);
const Metric kLatencyP50("latency.p50_ns",
                         "The median latency of a data packet, from its first bit out to its last "
                         "bit in. For a packet of an aggregation tree, only its last link counts.",
                         kEach);
const Metric kLatencyMean("latency.mean_ns", "The mean latency of a data packet.", kEach);
const Metric kLatencyP99("latency.p99_ns", "The 99th percentile of a data packet's latency.",
                         kEach);

const std::vector<Metric> kStageMeans = [] {
  const std::array<const char*, Timeline::kStages> meanings{
      "waiting for and using the host's CPU, and any staging copy",
      "for the doorbell to reach the adapter",
      "fetching the descriptor",
      "until the first packet's turn, with any cache miss or wait for the message rate",
      "fetching the first packet's payload",
      "from the first packet's fetch until the last packet is out",
      "from when the last packet is out until the acknowledgement, or a read's data, is in",
      "for the completion to reach the host"};
  std::vector<Metric> metrics;
  for (std::size_t stage = 0; stage < Timeline::kStages; ++stage) {
    metrics.emplace_back(std::string("stage.") + kStageNames[stage] + "_ns",
                         "Stage " + std::to_string(stage + 1) + " of `fct.mean_ns`: the time " +
                             meanings[stage] + ".",
                         kEach);
  }
  return metrics;
}();

constexpr std::size_t kSlowestKept = 256;
/// A flow with a lower slowdown than this is not listed among the slowest.
constexpr double kNotableSlowdown = 1.2;

bool lost_more(const Flow& a, const Flow& b) {
  return std::pair(a.completion_ps() - a.best_ps, b.id) >
         std::pair(b.completion_ps() - b.best_ps, a.id);
}

}  // namespace

std::vector<Flow> FlowStatistics::slowest_flows() const {
  std::vector<Flow> flows = slowest_;
  std::sort(flows.begin(), flows.end(), lost_more);
  return flows;
}

std::uint16_t FlowStatistics::source_named(const std::string& name) {
  const auto [number, is_new] = source_ids_.try_emplace(name, sources_.size());
  if (is_new) {
    deliveries_.add_source();
    sources_.push_back({name});
  }
  return number->second;
}

void FlowStatistics::on_began(SourceId source, Picoseconds now) {
  for (Tally* group : {&all_, &sources_[source]})
    group->first_start_ps = std::min(group->first_start_ps, now);
}

void FlowStatistics::on_started(const Flow& flow) {
  for (Tally* group : {&all_, &sources_[flow.message.group]}) ++group->started;
  on_began(flow.message.group, flow.message.start_ps);
}

void FlowStatistics::on_finished(const Flow& flow) {
  last_finish_ps_ = flow.finish_ps;
  const bool completed = flow.state == Flow::State::kCompleted;
  if (completed && flow.slowdown() > kNotableSlowdown &&
      (slowest_.size() < kSlowestKept || lost_more(flow, slowest_.front()))) {
    slowest_.push_back(flow);
    std::push_heap(slowest_.begin(), slowest_.end(), lost_more);
    if (slowest_.size() > kSlowestKept) {
      std::pop_heap(slowest_.begin(), slowest_.end(), lost_more);
      slowest_.pop_back();
    }
  }
  for (Tally* group : {&all_, &sources_[flow.message.group]}) {
    ++(completed ? group->completed : group->failed);
    if (!completed || flow.message.start_ps < warmup_ps_) continue;
    group->completion_ns.add(in_ns(flow.completion_ps()));
    group->slowdown.add(flow.slowdown());
    for (std::size_t stage = 0; stage < Timeline::kStages; ++stage)
      group->stage_sums_ps[stage] += count_of(flow.timeline.duration(stage));
  }
}

void FlowStatistics::on_abandoned(const Flow& flow) {
  for (Tally* group : {&all_, &sources_[flow.message.group]}) --group->started;
}

void FlowStatistics::on_ended(SourceId group, Picoseconds now) {
  set_planned(group, 0);
  last_finish_ps_ = now;
}

void FlowStatistics::report(Metrics& metrics, std::optional<Picoseconds> cut_off_ps) const {
  report(all_, std::nullopt, metrics, cut_off_ps);
  for (std::size_t source = 0; source < sources_.size(); ++source) {
    const Tally& group = sources_[source];
    // A source that ended early is measured over its own time, not the whole run's.
    const bool has_ended =
        group.planned && group.completed + group.failed >= std::max(*group.planned, group.started);
    report(group, static_cast<SourceId>(source), metrics, has_ended ? std::nullopt : cut_off_ps);
  }
}

void FlowStatistics::report(const Tally& group, std::optional<SourceId> source, Metrics& metrics,
                            std::optional<Picoseconds> cut_off_ps) const {
  const std::string prefix = source ? "traffic." + group.name + "." : "";
  const DeliveryStatistics::Tally& delivered = source ? deliveries_.of(*source) : deliveries_.all();
  const auto set = [&](const Metric& metric, Metrics::Number value) {
    metrics.set(metric, value, prefix);
  };
  set(kTotal, group.started);
  set(kCompleted, group.completed);
  set(kFailed, group.failed);
  const Picoseconds window_ps =
      cut_off_ps.value_or(delivered.last_ps) - std::max(group.first_start_ps, warmup_ps_);
  if (window_ps > 0) set(kGoodput, 8 * static_cast<double>(delivered.bytes) / in_ns(window_ps));
  if (const Distribution& latency_ns =
          source ? deliveries_.latency_ns(*source) : delivered.latency_ns;
      latency_ns.count() > 0) {
    set(kLatencyP50, latency_ns.percentile(50));
    set(kLatencyMean, latency_ns.mean());
    set(kLatencyP99, latency_ns.percentile(99));
  }
  if (group.completion_ns.count() == 0) return;
  set(kFctMin, group.completion_ns.min());
  set(kFctMean, group.completion_ns.mean());
  set(kFctP50, group.completion_ns.percentile(50));
  set(kFctP99, group.completion_ns.percentile(99));
  set(kFctMax, group.completion_ns.max());
  set(kSlowdownMin, group.slowdown.min());
  set(kSlowdownP50, group.slowdown.percentile(50));
  set(kSlowdownP95, group.slowdown.percentile(95));
  set(kSlowdownP99, group.slowdown.percentile(99));
  for (std::size_t stage = 0; stage < Timeline::kStages; ++stage) {
    set(kStageMeans[stage], static_cast<double>(group.stage_sums_ps[stage]) /
                                static_cast<double>(kNanosecond * group.completion_ns.count()));
  }
}

}  // namespace weft
