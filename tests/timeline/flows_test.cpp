// Traced flows' packets and senders, against arithmetic and against the devices' own counters.

#include <set>

#include <weft/regression/random_scenario.hpp>

#include "timeline/read_timeline.hpp"

namespace weft {
namespace {

using test::ReadSlice;
using test::ReadTimeline;
using test::refusal_of;
using test::timeline_of;

/// A packet takes 100 ns to send and an acknowledgement 20 ns. The switch stores and forwards.
const std::string kRoundNumbers = R"(
  fabric.hosts = 3
  link = { rate = "100Gbps", delay = "1us", mtu = 1000, overhead = 250 }
  switch.preset = "ideal"
  hca.congestion = "none"
)";

class FlowTimeline : public testing::Test, protected Workspace {
 protected:
  void write_flows(const std::string& flows) const {
    write("s.toml", kRoundNumbers + "traffic.t = { pattern = 'flows', flows = [" + flows + "] }");
  }

  ReadTimeline of_every_packet(const std::string& toml) const {
    write("s.toml", toml);
    return timeline_of(*this, "--trace-flows all --packets all");
  }

  double metric(const std::string& name) const { return results_in("out")[name]; }

  /// The cells of a column of senders.csv that are not empty.
  std::vector<double> column(const std::string& name, const std::string& flow = "0") const {
    std::vector<double> values;
    for (test::CsvRow& row : read_csv("out/senders.csv")) {
      if (row["flow"] == flow && !row[name].empty()) values.push_back(std::stod(row[name]));
    }
    return values;
  }
};

/// "DEVICE STAGE BEGIN-END" for each stage of a flow's packet, found by following its arrows.
std::vector<std::string> way_of(const ReadTimeline& timeline, int flow, const std::string& packet) {
  std::optional<std::size_t> stay = 0;
  while (timeline.slices.at(*stay).name != packet ||
         timeline.slices[*stay].track != fmt::format("flow {} packets", flow))
    ++*stay;
  std::vector<std::string> stages;
  for (; stay; stay = timeline.slices[*stay].next) {
    for (const std::size_t inner : timeline.slices[*stay].inner) {
      const ReadSlice& stage = timeline.slices[inner];
      stages.push_back(
          fmt::format("{} {} {}-{}", stage.process, stage.name, stage.begin_ns, stage.end_ns));
    }
  }
  return stages;
}

}  // namespace

TEST_F(FlowTimeline, ShowsALoneFlow) {
  write_flows("{ src = 1, dst = 0, size = 100_000 }");
  const ReadTimeline timeline = timeline_of(*this, "--trace-flows 0");
  EXPECT_THAT(
      way_of(timeline, 0, "packet 0"),
      ElementsAre("host1 wire 0-100", "switch0 pipeline 1000-1100", "switch0 wire 1100-1200"));
  EXPECT_THAT(way_of(timeline, 0, "packet 15"), testing::Contains("switch0 wire 2600-2700"));
  EXPECT_THAT(timeline.spans("host0", "flow 0 packets"), testing::Contains("packet 15 3700-3700"));
  EXPECT_EQ(timeline.on("host0", "flow 0 packets").size(), 16U);

  constexpr double kRoundTripNs = 4 * 1'000 + 2 * 100 + 2 * 20;
  EXPECT_EQ(column("round_trip_ns"), std::vector<double>(100, kRoundTripNs));
  EXPECT_THAT(timeline.counters,
              ElementsAre(testing::Pair("host1: flow 0 round_trip_ns",
                                        ElementsAre(std::pair(kRoundTripNs, kRoundTripNs)))));
  EXPECT_EQ(column("packet").size(), 100U);
  EXPECT_THAT(column("rate_gbps"), testing::IsEmpty());
}

TEST_F(FlowTimeline, ShowsOnlyWhatIsChosen) {
  write("s.toml", kRoundNumbers + R"(
    traffic.t = { pattern = "flows", flows = [{ src = 1, dst = 0, size = 100_000 }] }
    traffic.u = { pattern = "flows", op = "read", start = "20us", flows = [{ src = 1, dst = 2, size = 100_000 }] }
  )");
  const ReadTimeline timeline = timeline_of(*this, "--trace-flows 1 --packets 3,98-200");
  EXPECT_THAT(timeline.processes, ElementsAre("host2", "switch0", "host1"));
  // The read's request takes 2 x (20 + 1,000) ns.
  EXPECT_THAT(
      timeline.spans("host1", "flow 1 packets"),
      ElementsAre("packet 3 24540-24540", "packet 98 34040-34040", "packet 99 34140-34140"));
  EXPECT_THAT(column("packet", "0"), testing::IsEmpty());
  EXPECT_EQ(column("packet", "1").size(), 100U);
}

/// Two senders share an output, so the later one's n-th packet waits 50 + 100 n ns.
TEST_F(FlowTimeline, ShowsAQueueGrow) {
  write_flows(
      "{ src = 1, dst = 0, size = 10_000 }, { src = 2, dst = 0, size = 10_000, start = '50ns' }");
  EXPECT_THAT(way_of(timeline_of(*this, "--trace-flows 1"), 1, "packet 7"),
              testing::IsSupersetOf({"switch0 pipeline 1750-1850", "switch0 queue 1850-2600",
                                     "switch0 wire 2600-2700"}));
}

TEST_F(FlowTimeline, ShowsTheHostsStages) {
  const ReadTimeline timeline = of_every_packet(R"(
    hca.preset = "connectx7"
    traffic.t = { pattern = "flows", flows = [{ src = 1, dst = 0, size = 4096 }] }
  )");
  const ReadSlice fetch = timeline.on("host1", "flow 0 packets").at(1);
  EXPECT_EQ(fetch.name, "fetch");
  EXPECT_NEAR(fetch.args["exact_ns"], metric("stage.schedule_ns") + metric("stage.dma_read_ns"),
              0.001);
  const ReadSlice landing = timeline.on("host0", "flow 0 packets").at(1);
  EXPECT_EQ(landing.name, "write");
  // latency.mean_ns is measured at the cables, so it leaves out each adapter's own 185 ns.
  EXPECT_NEAR(landing.begin_ns - timeline.on("host1", "flow 0 packets").back().begin_ns,
              metric("latency.mean_ns") + 2 * 185, 0.001);
}

TEST_F(FlowTimeline, ShowsEveryMarkAndTrim) {
  const ReadTimeline timeline = of_every_packet(R"(
    fabric = { protocol = "ultra_ethernet", hosts = 5 }
    traffic.t = { pattern = "incast", size = "400KB" }
  )");
  for (const auto& [ending, name] :
       {std::pair{"marked", "ecn.marks"}, {"trimmed", "trims.packets"}}) {
    EXPECT_GT(metric(name), 0);
    EXPECT_EQ(timeline.count(ending), metric(name)) << name;
  }
  EXPECT_EQ(timeline.count(" again"), 3 * metric("retransmits.packets"));  // in three devices
}

TEST_F(FlowTimeline, ShowsEveryDrop) {
  const ReadTimeline timeline = of_every_packet(R"(
    fabric.hosts = 4
    switch = { pfc.enabled = false, buffer.size = "200KB" }
    hca = { congestion = "none", ack_timeout = "50us", retries = 100 }
    traffic.t = { pattern = "incast", size = "300KB" }
  )");
  // Each packet is accepted once, so each retransmission replaces one copy that was not accepted.
  EXPECT_GT(timeline.count("beyond a gap"), 0);
  EXPECT_EQ(
      timeline.count("dropped") + timeline.count("beyond a gap") + timeline.count("discarded"),
      metric("retransmits.packets"));
  std::map<std::string, double> causes;
  for (const ReadSlice& slice : timeline.slices) {
    if (slice.name != "dropped") continue;
    EXPECT_EQ(slice.process, "switch0");
    ++causes[slice.args["cause"]];
  }
  ASSERT_FALSE(causes.empty());
  for (const auto& [cause, count] : causes) EXPECT_EQ(count, metric("drops." + cause));
}

TEST_F(FlowTimeline, LeavesOpenWhatAStoppedRunWasDoing) {
  write_flows("{ src = 1, dst = 0, size = 100_000 }");
  EXPECT_THAT(
      way_of(timeline_of(*this, "--trace-flows 0 --set stop=1150ns"), 0, "packet 0"),
      ElementsAre("host1 wire 0-100", "switch0 pipeline 1000-1100", "switch0 wire 1100-inf"));
}

/// DCQCN's first CNP sets alpha to 1, and the rate is cut by a fraction alpha / 2.
TEST_F(FlowTimeline, ShowsDcqcnHalveItsRate) {
  write("s.toml", kRoundNumbers + "traffic.t = { pattern = 'incast', size = '1MB' }");
  const ReadTimeline timeline = timeline_of(
      *this, "--trace-flows 0 --set hca.congestion=dcqcn --set switch.ecn.enabled=true");
  std::vector<double> rates = column("rate_gbps");
  rates.erase(std::unique(rates.begin(), rates.end()), rates.end());
  ASSERT_GE(rates.size(), 2U);
  EXPECT_EQ(rates[0], 100);
  EXPECT_NEAR(rates[1], 50, 1);
  std::vector<double> counted;
  for (const auto& entry : timeline.counters.at("host1: flow 0 rate_gbps"))
    counted.push_back(entry.second);
  EXPECT_EQ(counted, rates);
}

/// The window starts at its maximum, and then shrinks because four senders share one link.
TEST_F(FlowTimeline, ShowsNsccsWindowShrink) {
  write("s.toml", R"(
    fabric = { protocol = "ultra_ethernet", hosts = 5 }
    hca.nscc.max_window = "150KB"
    traffic.t = { pattern = "incast", size = "2MB" }
  )");
  timeline_of(*this, "--trace-flows 0");
  const std::vector<double> windows = column("window_bytes");
  ASSERT_FALSE(windows.empty());
  EXPECT_EQ(windows.front(), 150'000);
  EXPECT_EQ(*std::max_element(windows.begin(), windows.end()), 150'000);
  EXPECT_LT(windows[windows.size() / 2], 75'000);
}

TEST_F(FlowTimeline, RefusesOrWarnsOfWhatItCannotShow) {
  write_flows("{ src = 1, dst = 0, size = 100 }");
  EXPECT_THAT(refusal_of(*this, "--trace-flows 0 --set fidelity=flow"),
              HasSubstr("--trace-flows needs packets"));
  EXPECT_THAT(refusal_of(*this, "--trace-flows 0 --threads 2"), HasSubstr("one partition"));
  EXPECT_THAT(refusal_of(*this, "--trace-flows 0 --partitions 2"), HasSubstr("one partition"));
  EXPECT_THAT(refusal_of(*this, "--trace-flows 0 --packets x"), HasSubstr("--packets: \"x\""));
  EXPECT_THAT(refusal_of(*this, "--packets 1"), HasSubstr("--trace-flows"));
  EXPECT_THAT(shell("weft run s.toml --out out --trace-flows 0-1 --packets 1").err,
              AllOf(HasSubstr("names flow 1, and the run had 1 flow"),
                    HasSubstr("none of the chosen packets")));
  EXPECT_EQ(shell("weft run s.toml --out out --trace-flows 0").err, "");
}

/// The environment variable RANDOM_SCENARIOS sets the number of scenarios.
TEST(Timelines, ChangeNoResultOnRandomScenarios) {
  const char* count = std::getenv("RANDOM_SCENARIOS");
  const std::string flows = " --trace-flows 0-20 --packets 0-9";
  const std::string ranks = " --trace-ranks all";
  std::set<std::string> used;
  for (std::uint64_t seed = 1; seed <= (count != nullptr ? std::stoul(count) : 60); ++seed) {
    const Workspace workspace;
    const RandomScenario scenario(5000 + seed);
    SCOPED_TRACE(scenario.name);
    const std::string command = "weft run " + scenario.write_into(workspace.path());
    // A scenario with no job or no packets refuses some of these options.
    for (const std::string& options : {flows + ranks, flows, ranks}) {
      const int status =
          workspace.shell(fmt::format("{} --out traced{}", command, options)).exit_status;
      if (status == 2) continue;
      ASSERT_EQ(status, 0);
      used.insert(options);
      EXPECT_FALSE(ReadTimeline(workspace.read("traced/timeline.json")).processes.empty());
      workspace.shell(
          fmt::format("cp -r traced plain; {} --out plain; rm */report.html "
                      "traced/timeline.json traced/senders.csv",
                      command));
      expect_same_files(workspace, "plain", "traced");
      break;
    }
  }
  EXPECT_EQ(used.size(), 3U);
}

}  // namespace weft
