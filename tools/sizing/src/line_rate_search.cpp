#include "line_rate_search.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <weft/sizing/search.hpp>

namespace weft {
namespace {

constexpr std::int64_t kLoopsSent = 4;
constexpr std::int64_t kMinPacketsSent = 2000;
/// Credit updates take a little of a busy link.
constexpr double kMinShareOfLineRate = 0.99;

/// The runs of one search, with traffic one way or both.
class LineRateTrials {
 public:
  LineRateTrials(const LineRateSearch& search, bool is_both_ways, Runner& runner)
      : search_(search),
        bench_(search.bench),
        is_both_ways_(is_both_ways),
        packets_sent_(std::max(kLoopsSent * search.loop_packets, kMinPacketsSent)),
        runner_(runner) {
    test_ = line_rate_test();
  }

  Assignments scenario_of(Bytes buffer_bytes) const;
  std::int64_t min_packets() const;

 private:
  /// The expectations that nothing is lost, and that the flows end within a quarter of a packet of
  /// when they do with ample buffer.
  Assignments line_rate_test() const;
  Bytes control_bytes() const;

  const LineRateSearch& search_;
  const LinkBench& bench_;
  bool is_both_ways_;
  std::int64_t packets_sent_;
  Runner& runner_;
  Assignments test_;
};

Assignments LineRateTrials::scenario_of(Bytes buffer_bytes) const {
  Assignments scenario = search_.buffer_of(buffer_bytes);
  for (int lane = 0; lane < search_.lanes; ++lane) {
    const int priority = bench_.link.framing.is_infiniband() ? lane : kBenchPriority;
    scenario.push_back(
        bench_.full_packets(fmt::format("lane{}", lane), 1, 0, packets_sent_, 0, priority));
    if (is_both_ways_)
      scenario.push_back(
          bench_.full_packets(fmt::format("reverse{}", lane), 2, 1, packets_sent_, 0, priority));
  }
  return scenario + test_;
}

/// The maximum bytes of credit updates and acknowledgements that the reverse traffic adds to one
/// lane's flow.
Bytes LineRateTrials::control_bytes() const {
  if (!is_both_ways_) return 0;
  const int answers = (bench_.buffer == SizedBuffer::kLane ? 1 : 0) + (bench_.replay() ? 1 : 0);
  return answers * packets_sent_ * bench_.link.framing.credit_update_bytes();
}

Assignments LineRateTrials::line_rate_test() const {
  const Framing& framing = bench_.link.framing;
  const Trial ample = runner_.run(
      {bench_.arguments(scenario_of(2 * search_.loop_packets * search_.packet_bytes))})[0];
  require_pass(ample);
  const auto metric_of = [](int lane) { return fmt::format("traffic.lane{}.fct.max_ns", lane); };
  double ample_ns = 0;
  for (int lane = 0; lane < search_.lanes; ++lane)
    ample_ns = std::max(ample_ns, ample.summary.metrics.at(metric_of(lane)));
  const Message flow{1, 0, packets_sent_ * framing.mtu_bytes};
  const double share =
      in_ns(bench_.wire_ps(search_.lanes * (framing.wire_bytes(flow) + control_bytes()))) /
      ample_ns;
  if (share < kMinShareOfLineRate) {
    throw InputError(
        {},
        fmt::format("even with ample buffer the switch keeps only {:.0f}% of line rate",
                    100 * share),
        "widen switch.pipeline.width, or raise switch.clock or the crossbar's speedup");
  }
  const double packet_ns = in_ns(bench_.wire_ps(framing.largest_frame_bytes()));
  Assignments test;
  if (bench_.buffer == SizedBuffer::kLane) test.emplace_back("expect.drops.total=0");
  for (int lane = 0; lane < search_.lanes; ++lane)
    test.push_back(
        fmt::format("expect.{}={{ max = {:.3f} }}", metric_of(lane), ample_ns + packet_ns / 4));
  return test;
}

std::int64_t LineRateTrials::min_packets() const {
  Search search(1, 2 * search_.loop_packets, search_.loop_packets);
  for (auto counts = search.next(); !counts.empty(); counts = search.next()) {
    std::vector<Arguments> commands;
    commands.reserve(counts.size());
    for (const Step count : counts)
      commands.push_back(bench_.arguments(scenario_of(count * search_.packet_bytes)));
    const std::vector<Trial> trials = runner_.run(commands);
    for (std::size_t i = 0; i < counts.size(); ++i)
      search.record(counts[i],
                    trials[i].passed() ? Search::Outcome::kPassed : Search::Outcome::kFailed);
  }
  return search.lowest_pass().value();  // the highest step is the ample buffer, which passes
}

}  // namespace

void LineRateSearch::run(LinkSizing& sizing, Runner& runner) const {
  for (const bool is_both_ways : {false, true}) {
    const LineRateTrials trials(*this, is_both_ways, runner);
    const Bytes bytes = trials.min_packets() * packet_bytes;
    sizing.measured.push_back({is_both_ways ? "both_ways" : "one_way",
                               is_both_ways ? "Traffic both ways" : "Traffic one way",
                               lanes * bytes});
    if (bytes <= sizing.min_bytes) continue;
    sizing.min_bytes = bytes;
    sizing.passing = trials.scenario_of(bytes);
    sizing.failing = trials.scenario_of(bytes - sizing.unit_bytes);
  }
  confirm(bench, sizing, runner);
}

}  // namespace weft
