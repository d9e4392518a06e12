// The search of `weft compare-rtl`, on a switch that is a few lines of arithmetic.

#include <algorithm>
#include <cmath>

#include <weft/base/detail/text.hpp>
#include <weft/rtl_comparison/model_fit.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

/// Four ports of 100 Gb/s, and packets that are all payload.
class PaperSwitch {
 public:
  explicit PaperSwitch(const SwitchKeys& changes) {
    for (const auto& [key, value] : changes) settings_.set(key, value);
  }

  std::string text(const std::string& key) const { return settings_.text(key); }

  RunFigures run(const TrafficCase& traffic) const {
    const auto bytes = static_cast<double>(traffic.payload_bytes);
    const double wire_ns = 8 * bytes / 100;
    const double cycle_ns = 1e9 / static_cast<double>(parse_frequency(text("switch.clock")));
    double latency_ns = text("switch.forwarding") == "cut_through" ? wire_ns : 2 * wire_ns;
    for (const char* stage : {"parse", "admit", "route", "arbitrate", "egress"})
      latency_ns += cycle_ns * parse_real(text(fmt::format("switch.pipeline.{}_cycles", stage)));
    if (traffic.pattern == TrafficCase::Pattern::kIdle) return {1, latency_ns};

    const double senders = senders_in(traffic);
    const auto width = static_cast<double>(parse_size(text("switch.pipeline.width")));
    double gap_ns =
        std::max({wire_ns, wire_ns / traffic.load, std::ceil(bytes / width) * cycle_ns});
    if (const std::string rate = text("switch.pipeline.packets_per_cycle"); rate != "unlimited") {
      const double sharers = text("switch.pipeline.ports") == "1" ? 1 : senders;
      gap_ns = std::max(gap_ns, sharers * cycle_ns / parse_real(rate));
    }
    // Head-of-line blocking, with four ports.
    if (traffic.pattern == TrafficCase::Pattern::kUniform &&
        text("switch.architecture") == "input_fifo")
      gap_ns = std::max(gap_ns, wire_ns / 0.655 / parse_real(text("switch.crossbar.speedup")));
    return {senders * 8 * bytes / gap_ns, latency_ns};
  }

  static double senders_in(const TrafficCase& traffic) {
    return traffic.pattern == TrafficCase::Pattern::kOnePair ? 2 : 4;
  }

 private:
  Settings settings_;
};

/// The keys that the fit finds, to make the default switch behave like a switch with `truth`.
SwitchKeys fitted_to(const SwitchKeys& truth) {
  using Pattern = TrafficCase::Pattern;
  const PaperSwitch rtl(truth);
  FitProblem problem;
  for (const auto& [pattern, load] : {std::pair{Pattern::kIdle, 0.0},
                                      {Pattern::kOnePair, 1.1},
                                      {Pattern::kAllPairs, 1.1},
                                      {Pattern::kUniform, 0.5},
                                      {Pattern::kUniform, 1.1}}) {
    for (const Bytes bytes : {64, 4096}) {
      const TrafficCase traffic{pattern, bytes, load};
      problem.rows.push_back(
          {traffic, 100 * load * PaperSwitch::senders_in(traffic), rtl.run(traffic)});
    }
  }
  problem.rtl_clock = parse_frequency(rtl.text("switch.clock"));
  problem.port_rate = 100 * kGbps;
  problem.given = [](const std::string& key) { return PaperSwitch({}).text(key); };
  problem.run_model = [&](const SwitchKeys& keys, const std::vector<std::size_t>& rows) {
    std::vector<RunFigures> figures;
    figures.reserve(rows.size());
    for (const std::size_t row : rows)
      figures.push_back(PaperSwitch(keys).run(problem.rows[row].traffic));
    return std::optional(figures);
  };
  return fit_model(problem);
}

}  // namespace

TEST(ModelFit, FindsTheKeysThatDifferAndNoOthers) {
  for (const SwitchKeys& truth : std::vector<SwitchKeys>{
           {},
           {{"switch.pipeline.route_cycles", "300"}},
           {{"switch.pipeline.route_cycles", "0"}, {"switch.pipeline.arbitrate_cycles", "7"}},
           {{"switch.forwarding", "store_and_forward"}},
           {{"switch.clock", "250MHz"}, {"switch.pipeline.width", "32B"}},
           {{"switch.pipeline.width", "11B"}},
           {{"switch.pipeline.packets_per_cycle", "0.37"}},
           {{"switch.pipeline.packets_per_cycle", "0.1"}, {"switch.pipeline.ports", "1"}},
           {{"switch.architecture", "input_fifo"}},
           {{"switch.architecture", "input_fifo"}, {"switch.crossbar.speedup", "1.2"}},
           {{"switch.clock", "250MHz"},
            {"switch.forwarding", "store_and_forward"},
            {"switch.pipeline.route_cycles", "3"},
            {"switch.pipeline.width", "32B"},
            {"switch.pipeline.packets_per_cycle", "0.5"}}})
    EXPECT_EQ(fitted_to(truth), truth);
}

TEST(ModelFit, LeavesAKeyThatTheTrafficCannotShow) {
  // 64 B per cycle at 1 GHz is five times a port's rate, so the width never limits the traffic.
  EXPECT_EQ(fitted_to({{"switch.pipeline.width", "64B"}}), SwitchKeys{});
}

TEST(ModelFit, LatencyIsJudgedOnlyWhereTheRtlKeepsUp) {
  ComparedRow row{{TrafficCase::Pattern::kUniform, 64, 0.8}, 100, {99, 200}};
  const std::vector<Deviation> both = row.deviations_of({100, 220}, 1);
  ASSERT_EQ(both.size(), 2U);
  EXPECT_DOUBLE_EQ(both[0].error, 100.0 / 99 - 1);
  EXPECT_TRUE(both[0].is_within_tolerance());
  EXPECT_NEAR(both[1].error, 0.1, 1e-12);
  EXPECT_FALSE(both[1].is_within_tolerance());
  row.rtl.goodput_gbps = 90;
  EXPECT_EQ(row.deviations_of({100, 220}, 1).size(), 1U);
}

}  // namespace weft
