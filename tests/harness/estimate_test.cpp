// The estimates of `weft check`. These tests check the counts of work; scripts/benchmark-estimates
// checks the times.

#include <weft/harness/forecast.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

/// The estimated data hops on four leaves of four hosts. A host reaches 3 others over two links,
/// and 12 over four.
double hops_foretold(const std::string& traffic) {
  return RunEstimate(RunPlan(Scenario::parse("fabric.topology = 'leaf_spine'\n" + traffic)))
      .data_hops;
}

}  // namespace

TEST(Estimate, CountsTheHopsOfListedFlows) {
  EXPECT_EQ(hops_foretold("traffic.t = { pattern = 'incast', size = '40KiB' }"),
            10 * (3 * 2 + 12 * 4));
  EXPECT_EQ(hops_foretold("traffic.t = { pattern = 'bandwidth', size = '8KiB', iterations = 50 }"),
            2 * 50 * 2);
}

/// In 100 us a 400 Gb/s link carries 5 MB.
TEST(Estimate, StopsAtWhatTheLinksCarryBeforeTheStop) {
  constexpr double kPackets = 5e6 / 4096;
  constexpr double kMeanLinks = (3 * 2 + 12 * 4) / 15.0;
  EXPECT_NEAR(hops_foretold("stop = '100us'\ntraffic.t = { pattern = 'incast', size = '1GiB' }"),
              kPackets * kMeanLinks, 1);
  for (const double load : {0.25, 1.0}) {
    const double hops = hops_foretold(fmt::format(
        "stop = '100us'\ntraffic.t = {{ pattern = 'uniform', size = '64KiB', load = {} }}", load));
    EXPECT_NEAR(hops / (16 * load * kPackets * kMeanLinks), 1, 0.05);
  }
}

/// Each rank of a ring sends 2 (n - 1) / n of the buffer. One rank in four sends to another leaf.
TEST(Estimate, FollowsACollective) {
  EXPECT_NEAR(
      hops_foretold("traffic.t = { pattern = 'all_reduce', algorithm = 'ring', size = '64MiB' }"),
      16384 * 30 / 16.0 * (12 * 2 + 4 * 4), 1);
  EXPECT_NEAR(hops_foretold("traffic.t = { pattern = 'all_to_all', size = '1MiB' }"),
              16 * 16 * (3 * 2 + 12 * 4), 1);
}

/// The buffer goes up and down the links of 16 hosts and of 4 leaves.
TEST(Estimate, FollowsAnAggregationTree) {
  EXPECT_NEAR(
      hops_foretold("fabric.protocol = 'infiniband'\nswitch.preset = 'quantum2'\n"
                    "traffic.t = { pattern = 'all_reduce', algorithm = 'sharp', size = '64MiB' }"),
      16384 * 2 * (16 + 4), 1);
}

/// These ranks alternate between two leaves. Their tree has 4 host links and 2 leaf links.
TEST(Estimate, FollowsATreeOfSomeHosts) {
  EXPECT_NEAR(hops_foretold("fabric.protocol = 'infiniband'\nswitch.preset = 'quantum2'\n"
                            "traffic.t = { pattern = 'all_reduce', algorithm = 'sharp', "
                            "size = '64MiB', ranks = [0, 8, 1, 9] }"),
              16384 * 2 * (4 + 2), 1);
}

/// Each of eight rails sums an eighth of the buffer in its own switch, over four links.
TEST(Estimate, FollowsATreeOnEachRail) {
  const RunPlan plan(Scenario::parse(R"(
    fabric = { protocol = "infiniband", topology = "rail", servers = 4, gpus_per_server = 8 }
    switch.preset = "quantum2"
    server.nvlink.rate = "7.2Tbps"
    traffic.t = { pattern = "all_reduce", algorithm = "sharp", size = "64MiB" })"));
  EXPECT_NEAR(RunEstimate(plan).data_hops, 16384 * 2 * 4, 1);
}

TEST(Estimate, CountsOnlyTheStepsThatCanBeComputedBeforeTheStop) {
  const std::string job =
      "traffic.t = { pattern = 'training', size = '1MiB', compute = '100ms', steps = ";
  EXPECT_NEAR(hops_foretold("stop = '300ms'\n" + job + "1000 }"), 3 * hops_foretold(job + "1 }"),
              1);
}

TEST(Estimate, SaysWhenAStopMayCutTheTrafficShort) {
  const Workspace workspace;
  const auto says_so = [&](const std::string& stop, const std::string& pattern) {
    workspace.write("s.toml", stop + "\ntraffic.t = { size = 64, pattern = '" + pattern + "' }");
    return workspace.shell("weft check s.toml").out.find("`stop`") != std::string::npos;
  };
  for (const char* pattern : {"latency", "bandwidth", "all_reduce"}) {
    EXPECT_TRUE(says_so("stop = '1us'", pattern)) << pattern;
    EXPECT_FALSE(says_so("", pattern)) << pattern;
  }
  EXPECT_FALSE(says_so("stop = '1us'", "incast"));
}

TEST(Estimate, SaysThatItLeavesOutVerifiedBytes) {
  const Workspace workspace;
  workspace.write("s.toml", "traffic.t = { pattern = 'incast', size = '1MiB', verify = true }");
  EXPECT_THAT(workspace.shell("weft check s.toml").out,
              testing::ContainsRegex("not[ \n]+counting[ \n]+verified[ \n]+bytes"));
}

TEST(Estimate, IsPrintedByCheck) {
  const Workspace workspace;
  workspace.write(
      "s.toml", "traffic.t = { pattern = 'flows', flows = [{ src = 0, dst = 1, size = '4GiB' }] }");
  EXPECT_THAT(
      workspace.shell("weft check s.toml").out,
      testing::ContainsRegex("cost +roughly 2,100,000 data hops, [0-9.]+ s of CPU and [0-9]+ MiB"));
  EXPECT_EQ(std::stod(test::flatten_json(workspace.shell("weft check s.toml --json").out)
                          .at("/estimate/data_hops")),
            2 << 20);
}

/// A flow counts as two packets of work. The 100 small flows are then about 200 packets, and the
/// 100 large ones 1,800.
TEST(Gauge, WeighsFlowsAsWellAsBytes) {
  const RunGauge gauge(RunPlan(Scenario::parse(
      "traffic.t = { pattern = 'bandwidth', size = ['1B', '64KiB'], iterations = 100 }")));
  EXPECT_EQ(gauge.planned_flows(), 200);
  EXPECT_NEAR(gauge.fraction_done(kSecond, 100, 100), 0.1, 1e-4);
  EXPECT_NEAR(gauge.fraction_done(kSecond, 200, 100 + 100 * 65536), 1, 1e-9);
}

TEST(Gauge, GoesByTheStopIfThatIsNearer) {
  const RunGauge gauge(
      RunPlan(Scenario::parse("stop = '1s'\ntraffic.t = { pattern = 'incast', size = '1MiB' }")));
  EXPECT_EQ(gauge.fraction_done(kSecond / 4, 0, 0), 0.25);
}

}  // namespace weft
