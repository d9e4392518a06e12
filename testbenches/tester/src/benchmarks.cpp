#include <algorithm>
#include <cmath>
#include <set>

#include <weft/tester/benchmarks.hpp>

namespace weft {
namespace {

// The frames that each port sends in a trial. An overload shows once it has built up a backlog of
// one frame. So the short trial detects an overload of 0.07%, and the long trial one of 0.01%.
constexpr std::int64_t kTrialFrames = 2'400;
constexpr std::int64_t kLongTrialFrames = 19'200;
/// A trial is at least this many times as long as a shaper's burst. Otherwise the burst would be
/// mistaken for throughput.
constexpr std::int64_t kShaperBursts = 200;

// These numbers of frames are totals over all ports.
constexpr std::int64_t kTimedFrames = 60'000;
constexpr std::int64_t kLongestBurst = 6'000'000;

constexpr double kResolution = 0.0005;
constexpr double kMinLoad = 0.0001;

}  // namespace

SwitchBenchmarks::SwitchBenchmarks(SwitchBench& bench, PortPattern pattern)
    : bench_(bench), pattern_(pattern) {
  for (const std::vector<PortId>& group :
       groups_by_rate(rates_of(bench.plan().ports_of(bench.node()))))
    senders_ += static_cast<std::int64_t>(group.size());
  for (const QosConfig& qos : bench.plan().switch_config(bench.node()).qos.kinds) {
    for (const Shaping& shaping : {qos.lane_shaping[bench.priority()], qos.port_shaping}) {
      if (shaping.max) shaper_burst_bytes_ = std::max(shaper_burst_bytes_, shaping.burst_bytes);
    }
  }
}

bool SwitchBenchmarks::sustains(const FrameMix& mix, double load, std::int64_t frames) {
  const auto past_shapers = static_cast<std::int64_t>(
      static_cast<double>(kShaperBursts * shaper_burst_bytes_) / mean_bytes_of(mix));
  return bench_.run({mix, pattern_, load, std::max(frames, past_shapers)}).is_sustained();
}

SwitchBenchmarks::Throughput SwitchBenchmarks::throughput(const FrameMix& mix) {
  if (sustains(mix, 1, kTrialFrames)) return {1, 1};
  Throughput found;
  while (found.failed_load - found.load > kResolution * found.failed_load &&
         found.failed_load > kMinLoad) {
    const double load = (found.load + found.failed_load) / 2;
    (sustains(mix, load, kTrialFrames) ? found.load : found.failed_load) = load;
  }
  return found;
}

std::optional<SwitchBenchmarks::Latency> SwitchBenchmarks::latency(const FrameMix& mix,
                                                                   double load) {
  StreamResult result =
      bench_.run({mix, pattern_, load,
                  std::max<std::int64_t>(kTrialFrames / 4, kTimedFrames / senders_), true});
  std::vector<Picoseconds>& samples = result.latencies_ps;
  if (samples.empty()) return std::nullopt;
  const auto count = static_cast<std::int64_t>(samples.size());
  const auto p999 = samples.begin() + divide_up(999 * count, 1000) - 1;
  std::nth_element(samples.begin(), p999, samples.end());
  return Latency{ratio(std::accumulate(samples.begin(), samples.end(), Picoseconds{0}), count),
                 *p999, *std::max_element(p999, samples.end()), result.lost_frames};
}

/// What happens to a frame does not depend on any later frame. So one long burst also shows what
/// every shorter burst would do.
SwitchBenchmarks::Burst SwitchBenchmarks::burst(const FrameMix& mix, PortPattern pattern,
                                                std::int64_t senders) {
  const std::int64_t frames = kLongestBurst / senders;
  const std::optional<std::int64_t> absorbed =
      bench_.run({mix, pattern, 1, frames}).absorbed_frames;
  return {absorbed.value_or(frames), !absorbed};
}

bool SwitchBenchmarks::keeps_line_rate(Bytes frame_bytes) {
  return sustains({frame_bytes}, 1, kTrialFrames) && sustains({frame_bytes}, 1, kLongTrialFrames);
}

/// A larger frame is never forwarded at more packets per second. So a size that fails rules out
/// every size whose line rate needs more packets per second than the failed size reached. This
/// holds even where larger frames miss the line rate again.
std::optional<Bytes> SwitchBenchmarks::smallest_line_rate_frame(Bytes min_bytes, Bytes max_bytes) {
  // After this many rounds the steps double, in case the switch falls just short at every size.
  constexpr int kSingleSteps = 6;
  const Bytes gap_bytes = bench_.plan().link.framing.gap_bytes();
  Bytes failing = min_bytes - 1;
  Bytes passing = min_bytes;
  for (int round = 0;; ++round) {
    const Throughput found = throughput({passing});
    if (found.load == 1 && sustains({passing}, 1, kLongTrialFrames)) break;
    if (passing == max_bytes) return std::nullopt;
    failing = passing;
    const auto possible =
        static_cast<Bytes>(static_cast<double>(failing + gap_bytes) / found.failed_load) -
        gap_bytes;
    passing = std::min(
        max_bytes, std::max<Bytes>(possible, failing + (1 << std::max(0, round - kSingleSteps))));
  }
  for (Bytes size = passing - 1; size > failing; size = failing + (passing - failing) / 2)
    (keeps_line_rate(size) ? passing : failing) = size;
  return passing;
}

std::vector<Bytes> SwitchBenchmarks::frames_short_again(Bytes smallest_bytes, Bytes max_bytes) {
  const SwitchConfig& config = bench_.plan().switch_config(bench_.node());
  std::set<Bytes> sizes;
  for (const Bytes unit : {config.buffer.cell_bytes, config.pipeline.width_bytes.value_or(1)})
    sizes.insert(divide_up(smallest_bytes, unit) * unit + 1);
  std::vector<Bytes> short_again;
  for (const Bytes size : sizes) {
    if (size <= max_bytes && !sustains({size}, 1, kTrialFrames)) short_again.push_back(size);
  }
  return short_again;
}

}  // namespace weft
