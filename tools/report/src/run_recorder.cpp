#include <algorithm>

#include <weft/report/run_recorder.hpp>

namespace weft {
namespace {

constexpr std::size_t kMaxSamples = 600;

/// The time of the next sample at flow level. A sample visits every flow in progress, so samples
/// become rarer as the run goes on. No sample is needed before the next event, since rates change
/// only at events.
Picoseconds next_look_at_rates_ps(Picoseconds first_ps, Picoseconds now, Picoseconds event_ps) {
  constexpr std::int64_t kSamplesInTimeSoFar = 64;
  return std::max(event_ps, now + std::max<Picoseconds>(100 * kNanosecond,
                                                        (now - first_ps) / kSamplesInTimeSoFar));
}

/// A sample visits every port of a switch, so a fabric with very large switches starts with a
/// longer interval.
Picoseconds first_interval_ps(const Topology& topology) {
  Picoseconds interval_ps = 4 * kNanosecond;
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
    const auto ports = static_cast<std::int64_t>(topology.node(node).ports.size());
    while (interval_ps < ports * kNanosecond / 32) interval_ps *= 2;
  }
  return interval_ps;
}

}  // namespace

RunRecorder::RunRecorder(Testbench& bench)
    : bench_(bench),
      sampler_(bench),
      interval_ps_(first_interval_ps(bench.plan().fabric.topology)) {
  bench.on_flow_finished([this](const Flow& flow) {
    if (flow.state != Flow::State::kCompleted || flow.message.start_ps < bench_.plan().warmup_ps)
      return;
    Bytes size_class = 1;
    while (size_class < flow.message.bytes) size_class *= 4;
    by_source_[flow.message.group].add(flow.slowdown());
    by_size_[size_class].add(flow.slowdown());
  });
}

Picoseconds RunRecorder::look(Picoseconds now) {
  if (bench_.statistics().started() == 0) {
    const Picoseconds event_ps = bench_.wheel().next_event_time();
    return event_ps == kNever ? kNever : event_ps + interval_ps_;
  }
  const bool has_packets = bench_.plan().fabric.has_packets;
  if (has_packets && samples_.size() == kMaxSamples) thin_samples();
  samples_.push_back(sampler_.take(now));
  if (bench_.is_done()) return kNever;
  if (has_packets) return now + interval_ps_;
  const Picoseconds stop_ps = bench_.plan().stop_ps;
  return now == stop_ps
             ? kNever
             : std::min(stop_ps, next_look_at_rates_ps(samples_.front().time_ps, now,
                                                       bench_.wheel().next_event_time()));
}

/// Halves the number of samples and doubles the interval, since the length of a run is not known in
/// advance. Of each pair, the sample with the fuller buffer is kept, so that a burst is not lost.
void RunRecorder::thin_samples() {
  for (std::size_t i = 0; i < samples_.size() / 2; ++i) {
    const bool is_later_fuller = samples_[2 * i + 1].buffer_bytes > samples_[2 * i].buffer_bytes;
    samples_[i] = samples_[2 * i + (is_later_fuller ? 1 : 0)];
  }
  samples_.resize(samples_.size() / 2);
  interval_ps_ *= 2;
}

}  // namespace weft
