// Pitfalls of fairness, of extreme inputs and of results that cannot be trusted.

#include <weft/base/detail/text.hpp>
#include <weft/harness/result_json.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

using testing::ContainsRegex;

/// Matches the names that end in a unit, and those that need none: identifiers, counts and ratios.
const std::string kUnitOrPlain =
    "_(ns|bytes|gbps)$|^(flow|traffic|src|dst|priority|slowdown|status|marks|repeats|device|port|"
    "peer|peer_port|"
    "trims|replays)$"
    "|^Port(Xmit|Rcv)|^drops_|^(pauses|credit_updates)_|_(marks|choices|trips)$";

}  // namespace

TEST(InNetworkReduction, ReportsAlgorithmBusAndWireBandwidth) {
  const auto result = run(R"(
    fabric = { protocol = "infiniband", hosts = 8 }
    traffic.job = { pattern = "all_reduce", algorithm = "sharp", size = "16MiB" })");
  // Each rank sends its buffer once, in packets of 4,096 B and 26 B, on a link of 50 GB/s.
  const double algorithm = result["traffic.job.algbw_gbytes_per_s"];
  EXPECT_NEAR(algorithm, 50.0 * 4096 / 4122, 0.5);
  EXPECT_DOUBLE_EQ(result["traffic.job.busbw_gbytes_per_s"], algorithm * 2 * 7 / 8);
  EXPECT_NEAR(result["traffic.job.wirebw_gbytes_per_s"], algorithm * 4122 / 4096, 0.01);
  EXPECT_LE(result["traffic.job.wirebw_gbytes_per_s"], 50);
}

TEST(Symmetry, EqualLanesGetEqualService) {
  for (const std::string protocol : {"roce", "infiniband"}) {
    std::string toml = "stop = '200us'\nhca.congestion = 'none'\nfabric.protocol = '" + protocol +
                       (protocol == "roce" ? "'\nswitch.pfc.priorities = [1, 2, 3, 4]\n" : "'\n");
    for (int lane = 1; lane <= 4; ++lane) {
      toml += fmt::format(
          "traffic.lane{0} = {{ pattern = 'flows', priority = {0}, flows = [{{ src = {0}, dst = 0, "
          "size = '1GB' }}] }}\n",
          lane);
    }
    const auto result = run(toml);
    for (int lane = 1; lane <= 4; ++lane) {
      EXPECT_NEAR(result[fmt::format("traffic.lane{}.goodput_gbps", lane)], 400.0 / 4, 3);
      EXPECT_NEAR(result[fmt::format("traffic.lane{}.goodput_gbps", lane)],
                  result["goodput_gbps"] / 4, 0.2)  // one packet is 0.16 Gb/s here
          << protocol << lane;
    }
  }
}

TEST(Symmetry, AdaptiveRoutingFavoursNoneOfEquallyIdlePorts) {
  // A ping-pong finds every queue empty, so each of its choices is a tie.
  const auto result = run(R"(
    fabric = { topology = "leaf_spine", leaves = 2, spines = 4, hosts_per_leaf = 1 }
    switch.routing.policy = "adaptive"
    traffic.ping = { pattern = "latency", transport = "ud", iterations = 2000 })");
  for (int port = 1; port <= 4; ++port)
    EXPECT_NEAR(result.port("leaf1", port, "route_choices"), 500, 78) << port;  // 4 sigma
}

TEST(Deadlock, EndsTheRunWithWhoWaitsForWhatAndPartialResults) {
  const Workspace workspace;
  std::string ring = "8 4 8\n4 5 6 7\n";
  for (int i = 0; i < 4; ++i)
    ring += fmt::format("{0} {1} 100G 50ns 0\n{1} {2} 100G 50ns 0\n", i, 4 + i, 4 + (i + 1) % 4);
  workspace.write("ring.txt", ring);
  // The scenario has no stop time. Spraying sends part of every flow each way round the ring.
  const auto result = workspace.run(R"(
    fabric = { protocol = "infiniband", topology = "file", file = "ring.txt" }
    switch = { routing.policy = "spray", credits.lane_buffer = "5KB" }
    traffic.early = { pattern = "shift", size = 100 }
    traffic.stuck = { pattern = "shift", offset = 2, size = "1GB", start = "5us" })",
                                    {}, Ending::kStalls);
  EXPECT_THAT(result.findings_of("stall"),
              AllOf(HasSubstr("wait for credits"), HasSubstr("a cycle of 4"),
                    ContainsRegex("(switch[0-3] port [0-9] -> ){4}")));
  EXPECT_EQ(result["traffic.early.flows.completed"], 4);
  ASSERT_EQ(result.flows.size(), 8);
  for (const test::CsvRow& flow : result.flows)
    EXPECT_EQ(flow.at("status"), flow.at("traffic") == "early" ? "completed" : "unfinished");
  EXPECT_EQ(result.ports.size(), 2 * 8);
}

TEST(ResultFiles, NameEachColumnWithItsUnitAndWriteTheirZeros) {
  const Workspace workspace;
  const auto idle = workspace.run("stop = '1us'\ntraffic.late.start = '1s'");
  for (const std::string file : {"flows.csv", "ports.csv"}) {
    const std::string header = split(workspace.read("results/" + file), '\n').front();
    EXPECT_THAT(split(header, ','), testing::Each(ContainsRegex(kUnitOrPlain))) << file;
  }
  ASSERT_EQ(idle.ports.size(), 2 * 8);
  for (const test::CsvRow& port : idle.ports) {
    for (const auto& [column, cell] : port) EXPECT_NE(cell, "") << column;
    EXPECT_EQ(port.at("PortXmitPkts"), "0");
  }
  for (const std::string metric :
       {"flows.total", "flows.failed", "drops.total", "drops.headroom", "pfc.pauses", "ecn.marks",
        "retransmits.packets", "buffer.peak_bytes"})
    EXPECT_EQ(idle[metric], 0) << metric;
  EXPECT_EQ(idle.metrics.count("slowdown.min"), 0) << "a statistic with no sample is not a zero";
}

TEST(ResultFiles, HoldTheResolvedScenarioItsSeedAndTheVersion) {
  const Workspace workspace;
  workspace.run("[traffic.a]", {"seed=8675309"});
  EXPECT_THAT(workspace.read("results/scenario.toml"),
              AllOf(HasSubstr("seed = 8675309"), HasSubstr("pattern = \"permutation\"")));
  EXPECT_EQ(test::flatten_json(workspace.read("results/summary.json")).at("/version"), version());
  EXPECT_THAT(workspace.shell("weft --version").out, HasSubstr(version()));
}

TEST(Extremes, ASwitchOfVeryHighRadixRuns) {
  const auto result = run(R"(
    fabric = { protocol = "infiniband", hosts = 1024 }
    traffic.in = { pattern = "incast", size = 4096 })");
  // The packets queue for one link, with 42 B of headers each. The round trip adds under 1 us.
  EXPECT_EQ(result["flows.completed"], 1023);
  EXPECT_NEAR(result["fct.max_ns"], 1023 * 4138 / 50.0 + 500, 500);
}

TEST(Extremes, AHostWithVeryManyFlowsRuns) {
  const auto result = run(R"(
    fabric = { protocol = "infiniband", topology = "direct" }
    traffic.all = { pattern = "bandwidth", queue_pairs = 20000, iterations = 1, size = 1000 })");
  EXPECT_EQ(result["flows.completed"], 20'000);
  EXPECT_NEAR(result["fct.max_ns"], 20'000 * 1042 / 50.0, 0.01 * 20'000 * 1042 / 50);
}

TEST(Extremes, ALinkRoundTheWorldRuns) {
  const auto result = run(R"(
    fabric = { protocol = "infiniband", hosts = 2 }
    link.length = "39600km"
    hca.ack_timeout = "2s"
    traffic.one = { pattern = "incast", size = 1 })");
  EXPECT_NEAR(result["fct.max_ns"], 4 * 200e6, 1000);  // two cables of 200 ms, there and back
}

TEST(Extremes, WhatIsTooMuchIsRefusedWithTheLimitNamed) {
  const Workspace workspace;
  workspace.write("s.toml", "traffic.all.pattern = 'bandwidth'");
  for (const auto& [setting, limit] : std::map<std::string, std::string>{
           {"fabric.hosts=1000000", "4,?096"},
           {"traffic.all.queue_pairs=1000000", "65,?536"},
           {"traffic.all.queue_pairs=65536", "4,000,000 messages"},
           {"link.length=50000km", "40,?000 ?km"},
           {"link.length=1000km", "switch.buffer.size.*too small.*headroom"}}) {
    const auto outcome = workspace.shell("weft run s.toml --set " + setting);
    EXPECT_EQ(outcome.exit_status, 2) << setting;
    EXPECT_THAT(outcome.err, ContainsRegex(limit));
  }
}

}  // namespace weft
