// `weft zoom`, against arithmetic and against whole runs at packet level.

#include <algorithm>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/program.hpp"

namespace weft {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// A scenario s.toml, and the scenario that `weft zoom` writes from it into the folder `z`.
class ZoomBench : public test::Workspace {
 public:
  explicit ZoomBench(const std::string& toml) { write("s.toml", toml); }

  /// Runs `weft zoom --json`, and returns its output by JSON path.
  std::map<std::string, std::string> zoom(const std::string& options = "") const {
    const test::Outcome outcome = shell("weft zoom s.toml --out z --json " + options);
    if (outcome.exit_status != 0) throw std::runtime_error(outcome.err);
    EXPECT_EQ(outcome.err, "");
    return test::flatten_json(outcome.out);
  }

  test::Run run_zoomed(const std::string& options = "") const {
    return run_file("z/scenario.toml", options);
  }
  test::Run run_whole(const std::string& options = "") const { return run_file("s.toml", options); }

  std::string refusal(const std::string& options) const {
    const test::Outcome outcome = shell("weft zoom s.toml --out refused " + options);
    EXPECT_EQ(outcome.exit_status, 2) << options;
    EXPECT_NE(shell("test -e refused/scenario.toml").exit_status, 0);
    return outcome.err;
  }

 private:
  test::Run run_file(const std::string& file, const std::string& options) const {
    const test::Outcome outcome = shell("weft run --threads 1 --out out " + file + " " + options);
    if (outcome.exit_status != 0) throw std::runtime_error(outcome.out + outcome.err);
    return results_in("out");
  }
};

std::string four_leaves(int spines, const std::string& protocol = "roce") {
  return fmt::format(
      "fabric = {{ protocol = '{}', topology = 'leaf_spine', leaves = 4, spines = {}, "
      "hosts_per_leaf = 4 }}\n",
      protocol, spines);
}

/// One line per row, with the values of the given columns joined by spaces. The lines are sorted.
std::vector<std::string> columns_of(const std::vector<test::CsvRow>& rows,
                                    const std::vector<std::string>& columns) {
  std::vector<std::string> lines;
  for (const test::CsvRow& row : rows) {
    std::string& line = lines.emplace_back();
    for (const std::string& column : columns) line += (line.empty() ? "" : " ") + row.at(column);
  }
  std::sort(lines.begin(), lines.end());
  return lines;
}

// The zoomed switch's peak buffer.

const std::string kLateIncast = R"(
  traffic.background = { pattern = "shift", offset = 4, size = "20MB", load = 0.3 }
  traffic.burst = { pattern = "incast", senders = 8, size = "1MB", start = "700us" }
)";
const std::string kCollisions = "traffic.pairs = { pattern = 'permutation', size = '32MB' }\n";
const std::string kRingAcrossLeaves = R"(
  [traffic.job]
  pattern = "all_reduce"
  size = "32MiB"
  ranks = [0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15]
)";
const std::string kAllToAllOf32MiB = "traffic.job = { pattern = 'all_to_all', size = '32MiB' }\n";
const std::string kOneLayerOfLlama = R"(
  server.preset = "h100"
  [traffic.llama]
  pattern = "llm"
  library = "nccl"
  model = "llama3_70b"
  layers = 1
  vocabulary = 0
  sequence = 2048
  batch = 4
  parallel = { tensor = 8, sequence = true, sharding = "zero1" }
)";

const std::string kOnlyPfc = "--set hca.congestion=none";
const std::string kWithDcqcn = "--set hca.congestion=dcqcn";
const std::string kOnInfiniBand = "--set fabric.protocol=infiniband";
const std::string kOnUltraEthernet = "--set fabric.protocol=ultra_ethernet";

/// Compares the peak buffer use of the switch that the zoom chooses with that in the whole run. It
/// zooms twice: with all the traffic, and with only the traffic around that switch.
void expect_peak_within_15_percent(const std::string& toml, const std::vector<std::string>& fabrics,
                                   const std::string& times = "") {
  const ZoomBench bench(toml);
  for (const std::string& fabric : fabrics) {
    SCOPED_TRACE(fabric);
    const std::string device = bench.zoom(fmt::format("{} {}", fabric, times)).at("/device");
    const double whole =
        bench.run_whole(fmt::format("{} --set watch={}", fabric, device))["watched.peak_bytes"];
    ASSERT_GT(whole, 100'000);
    EXPECT_NEAR(bench.run_zoomed()["watched.peak_bytes"] / whole, 1, 0.15);
    bench.zoom(fmt::format("{} {} --device {}", fabric, times, device));
    EXPECT_NEAR(bench.run_zoomed()["watched.peak_bytes"] / whole, 1, 0.15);
  }
}

TEST(ZoomedPeak, OfALateIncast) {
  expect_peak_within_15_percent(four_leaves(4) + kLateIncast,
                                {kOnlyPfc, kWithDcqcn, kOnInfiniBand, kOnUltraEthernet});
}

TEST(ZoomedPeak, OfALateIncastWithTimesGiven) {
  expect_peak_within_15_percent(four_leaves(4) + kLateIncast, {kOnlyPfc, kWithDcqcn},
                                "--from 650us --to 900us");
}

TEST(ZoomedPeak, OfCollidingHashes) {
  expect_peak_within_15_percent(four_leaves(4) + kCollisions,
                                {kOnlyPfc, kWithDcqcn, kOnInfiniBand});
}

TEST(ZoomedPeak, OfAnOversubscribedRing) {
  expect_peak_within_15_percent(four_leaves(1) + kRingAcrossLeaves,
                                {kOnlyPfc, kWithDcqcn, kOnInfiniBand, kOnUltraEthernet});
}

/// One uplink is the bottleneck, so all the ring's messages queue in front of it.
TEST(ZoomedPeak, OfARingWhoseHashesCollide) {
  expect_peak_within_15_percent(four_leaves(4) + kRingAcrossLeaves,
                                {kOnlyPfc + " --set traffic.job.size=64MiB"});
}

TEST(ZoomedPeak, OfAnOversubscribedAllToAll) {
  expect_peak_within_15_percent(four_leaves(2) + kAllToAllOf32MiB,
                                {kOnInfiniBand, kOnUltraEthernet});
}

TEST(ZoomedPeak, OfATrainingStep) {
  expect_peak_within_15_percent(
      "fabric = { topology = 'leaf_spine', leaves = 4, spines = 4, hosts_per_leaf = 8 }\n" +
          kOneLayerOfLlama,
      {kOnlyPfc, kOnInfiniBand, kOnUltraEthernet});
}

/// Two senders overload host 0 from the start, and six more join them after 3 ms.
TEST(ZoomedPeak, ThatComesLateInALongEpisode) {
  const std::string toml = four_leaves(4, "infiniband") + R"(
    traffic.early = { pattern = "incast", senders = 2, size = "100MB" }
    traffic.late = { pattern = "incast", senders = 8, size = "1MB", start = "3ms" }
  )";
  const auto printed = ZoomBench(toml).zoom();
  EXPECT_EQ(printed.at("/from_ns"), "2600000");
  EXPECT_EQ(printed.at("/to_ns"), "3400000");
  expect_peak_within_15_percent(toml, {""});
}

/// A spine's output is as busy as the uplink that feeds it, but only the leaf has a queue.
TEST(Zoom, ChoosesTheSwitchInWhichTheQueuesAre) {
  EXPECT_EQ(ZoomBench(four_leaves(1) + kRingAcrossLeaves).zoom().at("/device"), "leaf0");
  for (const char* traffic :
       {"pattern = 'flows', flows = [{ src = 0, dst = 4 }, { src = 1, dst = 5 }]",
        "pattern = 'all_reduce', size = '32MiB', ranks = [0, 4, 1, 5]"}) {
    const ZoomBench bench(four_leaves(1) + "traffic.t = {" + traffic + "}");
    EXPECT_THAT(bench.run_whole("--set fidelity=flow").words.at("contention.moments.switch"),
                testing::Each(testing::StartsWith("leaf")));
    EXPECT_EQ(bench.zoom().at("/device"), "leaf0");
    EXPECT_THAT(bench.read("z/scenario.toml"), HasSubstr("offered 2.0"));
  }
}

// Which flows a zoom keeps.

TEST(Zoom, KeepsWhatIsLeftAndWhatStarts) {
  const ZoomBench bench(R"(
    fabric.hosts = 8
    link = { rate = "80Gbps", overhead = "1B" }
    [traffic.mine]
    pattern = "flows"
    priority = 1
    op = "read"
    flows = [{ src = 0, dst = 1, size = "100KB" },
             { src = 2, dst = 3, size = "5MB" },
             { src = 4, dst = 5, size = "7KB", start = "130us" },
             { src = 6, dst = 7, size = "1MB", start = "200us" }]
    [traffic.paced]
    pattern = "flows"
    load = 0.25
    transport = "uc"
    flows = [{ src = 6, dst = 0, size = "2MB", start = "20us" }]
  )");
  EXPECT_EQ(bench.zoom("--from 100us --to 200us").at("/kept_flows"), "3");
  const test::Run run = bench.run_zoomed();
  EXPECT_EQ(run["time.end_ns"], 100'000);
  EXPECT_THAT(columns_of(run.flows, {"traffic", "src", "dst", "priority", "start_ns"}),
              ElementsAre("mine 2 3 1 0.000", "mine 4 5 1 30000.000", "paced 6 0 3 0.000"));
  // Before the zoom starts, host 2 has sent at 10 B/ns for 100 us, and host 6 at a quarter of that
  // rate for 80 us.
  const std::map<std::string, double> left{{"2", 4e6}, {"4", 7e3}, {"6", 1.8e6}};
  for (const test::CsvRow& flow : run.flows)
    EXPECT_NEAR(std::stod(flow.at("size_bytes")) / left.at(flow.at("src")), 1, 0.001);
  EXPECT_NEAR(run.port("host3", 0, "busy_ns"), 100'000, 2'000);
  EXPECT_NEAR(run.port("host6", 0, "busy_ns"), 25'000, 1'000);
}

/// The zoom covers the whole run, so every flow must hash, queue and end exactly as before. The
/// second pattern has too many flows for a list in the scenario, and its flows share queue pairs.
TEST(Zoom, OfAWholeRunRepeatsItsPackets) {
  for (const char* traffic : {"pattern = 'permutation', size = '1MB', op = 'read'",
                              "pattern = 'uniform', size = '32KiB', load = 0.7"}) {
    const ZoomBench bench(four_leaves(4) + "seed = 5\nstop = '100us'\ntraffic.t = {" + traffic +
                          "}");
    bench.zoom("--from 0us --to 1ms");
    const test::Run whole = bench.run_whole();
    const test::Run zoomed = bench.run_zoomed();
    const std::vector<std::string> columns{"src", "dst", "size_bytes", "start_ns", "finish_ns"};
    EXPECT_EQ(columns_of(zoomed.flows, columns), columns_of(whole.flows, columns));
    EXPECT_EQ(zoomed.ports, whole.ports);
    EXPECT_EQ(bench.list("z").size(), whole.flows.size() > 200 ? 2U : 1U);
  }
}

TEST(Zoom, KeepsOnlyWhatMeetsTheDevice) {
  const ZoomBench bench(four_leaves(1) + R"(
    [traffic.t]
    pattern = "flows"
    flows = [{ src = 0, dst = 4 },    # through leaf0
             { src = 8, dst = 5 },    # shares the link into leaf1 with it
             { src = 9, dst = 12 },   # shares a link only with that one
             { src = 13, dst = 14 }]
  )");
  const auto printed = bench.zoom("--device Leaf0 --from 0us --to 10us");
  EXPECT_EQ(printed.at("/flows"), "4");
  EXPECT_EQ(printed.at("/kept_flows"), "2");
  EXPECT_THAT(columns_of(bench.run_zoomed().flows, {"src"}), ElementsAre("0", "8"));
}

TEST(Zoom, CountsASpreadFlowAtEverySwitchThatItMayUse) {
  const ZoomBench bench(four_leaves(4, "ultra_ethernet") +
                        "traffic.t = { pattern = 'flows', flows = [{ src = 0, dst = 4 }, "
                        "{ src = 8, dst = 9 }] }");
  for (const std::string spine : {"spine0", "spine3"})
    EXPECT_EQ(bench.zoom("--from 0us --to 10us --device " + spine).at("/kept_flows"), "1");
}

TEST(Zoom, TakesTheDevicesOwnWorstMoment) {
  const ZoomBench bench(four_leaves(4) + R"(
    traffic.worst = { pattern = "incast", senders = 8, size = "1MB" }
    [traffic.later]
    pattern = "flows"
    start = "5ms"
    flows = [{ src = 13, dst = 12 }, { src = 14, dst = 12 }]
  )");
  EXPECT_EQ(bench.zoom().at("/device"), "leaf0");
  EXPECT_EQ(bench.zoom("--device leaf3").at("/from_ns"), "4980000");
}

TEST(Zoom, ReplaysWhatATreeHasLeft) {
  const ZoomBench bench(
      four_leaves(4, "infiniband") +
      "traffic.job = { pattern = 'all_reduce', algorithm = 'sharp', size = '64MiB' }");
  const double whole_ns = bench.run_whole()["time.end_ns"];
  EXPECT_EQ(bench.zoom("--from 1ms --to 2ms").at("/kept_trees"), "1");
  const test::Run zoomed = bench.run_zoomed();
  EXPECT_EQ(zoomed["reduction.trees"], 1);
  EXPECT_NEAR(zoomed["time.end_ns"] / (whole_ns - 1e6), 1, 0.05);
}

// Faults.

const std::string kOneLongFlow = R"(
  link.rate = "100Gbps"
  traffic.t = { pattern = "flows", flows = [{ src = 0, dst = 4, size = "100MB" }] }
)";

/// The link has half its rate from 50 to 150 us, and again every 200 us.
TEST(Zoom, ShiftsAFaultThatFlaps) {
  const ZoomBench bench(four_leaves(1) + kOneLongFlow + R"(
    [fault.slow]
    kind = "link_degrade"
    host = 0
    start = "50us"
    duration = "100us"
    period = "200us"
    count = 3
  )");
  const auto expect_slow_us = [&](const std::string& times, double all_us, double slow_us) {
    bench.zoom(times);
    EXPECT_NEAR(bench.run_zoomed().port("leaf1", 0, "busy_ns") / 1000, all_us - slow_us / 2, 4)
        << times;
  };
  expect_slow_us("--from 0us --to 100us", 100, 50);
  expect_slow_us("--from 280us --to 780us", 500, 70 + 100);
  expect_slow_us("--from 360us --to 440us", 80, 0);
  expect_slow_us("--from 600us --to 800us", 200, 0);
}

TEST(Zoom, HasTheRoutesOfALinkThatWentDownBefore) {
  const ZoomBench bench(four_leaves(2) + R"(
    traffic.t = { pattern = "shift", offset = 4, size = "100MB", load = 0.2 }
    fault.cut = { kind = "link_down", link = ["leaf0", "spine0"], start = "50us" }
  )");
  bench.zoom("--from 200us --to 400us");
  EXPECT_EQ(bench.run_zoomed()["drops.link_down"], 0);
  // The routes follow at 150 us.
  bench.zoom("--from 120us --to 400us");
  EXPECT_THAT(bench.read("z/scenario.toml"), HasSubstr("reroute_delay = \"30us\""));
  EXPECT_GT(bench.run_zoomed()["drops.link_down"], 0);
}

// The scenario that `weft zoom` writes.

TEST(Zoom, TakesAFlowLevelScenarioWithBufferKeysAndFiles) {
  const ZoomBench bench(R"(
    fidelity = "flow"
    warmup = "50us"
    fabric = { topology = "file", file = "two.txt" }
    hca.congestion = "none"
    override.small = { match = "switch*", switch.buffer.size = "1MiB" }
    traffic."an incast" = { pattern = "incast", size = "5MB" }
    expect."flows.completed" = 77
  )");
  bench.write("two.txt",
              "4 1 3\n3\n0 3 100Gbps 100ns 0\n1 3 100Gbps 100ns 0\n2 3 100Gbps 100ns 0\n");
  bench.zoom("--from 100us --to 140us");
  ASSERT_EQ(
      bench.shell("mkdir far && mv z far && cd far/z && weft run scenario.toml --out ../../out")
          .exit_status,
      0);
  const test::Run run = bench.results_in("out");
  EXPECT_GT(run["watched.pauses"], 0);
  EXPECT_LT(run["watched.peak_bytes"], 1 << 20);
  EXPECT_GT(run["traffic.an incast.goodput_gbps"], 90);
  EXPECT_THAT(run.findings_of("warning"), IsEmpty());
}

/// A lone queue may hold alpha times the free memory. With an alpha of 1, the buffer must therefore
/// be twice the queue's peak.
TEST(Zoom, LetsItsSwitchBeSized) {
  const ZoomBench bench(
      four_leaves(4) + kLateIncast +
      "hca.congestion = 'none'\n"
      "switch = { pfc.enabled = false, buffer = { alpha = 'none', egress_alpha = 1 } }\n");
  const auto printed = bench.zoom();
  const double peak_bytes = bench.run_zoomed()["watched.peak_bytes"];
  const test::Outcome sized = bench.shell(
      "weft size z/scenario.toml --json --step 256KiB --set expect.watched.drops=0 "
      "--find " +
      printed.at("/buffer_key"));
  ASSERT_EQ(sized.exit_status, 0) << sized.err;
  EXPECT_NEAR(std::stod(test::flatten_json(sized.out).at("/least")), 2 * peak_bytes, 512 * 1024);
}

TEST(Zoom, SuggestsCommandsThatWork) {
  const ZoomBench bench(four_leaves(4) + "traffic.t = { pattern = 'incast', size = '64KiB' }");
  const std::map<std::string, std::string> keys{{kWithDcqcn, "switch.buffer.size"},
                                                {kOnInfiniBand, "switch.credits.lane_buffer"}};
  for (const auto& [fabric, key] : keys) {
    const std::string advice = bench.shell("weft zoom s.toml --out z " + fabric).out;
    const test::Outcome tried = bench.shell("set -e" + advice.substr(advice.find("Try\n") + 3));
    EXPECT_EQ(tried.exit_status, 0) << tried.err;
    EXPECT_THAT(tried.out, HasSubstr("override.zoom." + key));
  }
}

TEST(Zoom, KeepsTheFailuresOfAnHtsimMatrix) {
  const ZoomBench bench(
      "fabric = { topology = 'fat_tree', radix = 4 }\n"
      "traffic.t = { pattern = 'file', file = 'f.cm' }");
  bench.write("f.cm",
              "Nodes 16\nConnections 2\nFailures 1\n0->15 start 0 size 1000000\n"
              "1->14 start 0 size 1000000\nfailure switch_type AGG switch_id 0 link_id 0\n");
  bench.zoom("--from 0us --to 1ms");
  const test::Run zoomed = bench.run_zoomed();
  EXPECT_EQ(zoomed["routing.reroutes"], 1);
  EXPECT_EQ(zoomed.ports, bench.run_whole().ports);
}

#if WEFT_HAS_RTL
TEST(Zoom, LetsItsSwitchHaveRtl) {
  const ZoomBench bench(four_leaves(4) + kLateIncast);
  bench.zoom("--from 690us --to 740us --device leaf0");
  bench.write("z/scenario.toml", bench.read("z/scenario.toml") +
                                     "[rtl.marker]\nblock = 'ecn_marker'\ndevice = 'leaf0'\n");
  const test::Run run = bench.run_zoomed();
  EXPECT_GT(run["rtl.cycles"], 0);
  EXPECT_GT(run["ecn.marks"], 0);
  EXPECT_EQ(run["rtl.mismatches"], 0);
}
#endif

TEST(Zoom, RefusesWhatItCannotDo) {
  const ZoomBench bench(four_leaves(4) + R"(
    [traffic.t]
    pattern = "flows"
    flows = [{ src = 1, dst = 0 }, { src = 1, dst = 0, start = "1ms" }]
  )");
  const std::map<std::string, std::string> refusals{
      {"--device leef0", "did you mean leaf0?"},
      {"--device host3", "host3 is a host"},
      {"--device leaf2", "nothing is sent through leaf2"},
      {"--from 1us", "give both --from and --to"},
      {"--to 1us", "give both --from and --to"},
      {"--from 5 --to 6us", "--from: "},
      {"--from 5us --to 5us", "--to: it is not after --from"},
      {"--from 6us --to 5us", "--to: it is not after --from"},
      {"--from 2ms --to 3ms", "the run has ended by then, at 1.02"},
      {"--from 2ms --to 3ms --set stop=1ms", "the run has ended by then, at 1 ms"},
      {"--from 500us --to 600us", "nothing is sent between adapters from 500 us to 600 us"},
      {R"(--set 'fault.f={kind="pause_storm",host=0}')", "`weft zoom` needs the flow level"},
      {"--set switch.buffer.size=1KiB", "switch.buffer.size"}};
  for (const auto& [options, reason] : refusals)
    EXPECT_THAT(bench.refusal(options), HasSubstr(reason));
  bench.zoom();
  EXPECT_THAT(bench.shell("weft zoom z/scenario.toml --out z").err, HasSubstr("would be replaced"));
  EXPECT_THAT(bench.shell("weft run s.toml --set watch=host0").err, HasSubstr("host0 is a host"));
}

TEST(TableOfFlows, NamesTheLineAndColumnAtFault) {
  const ZoomBench bench("traffic.t = { pattern = 'file', file = 'f.txt' }");
  const std::string header = "src dst size start pace channel identity\n";
  const std::map<std::string, std::string> refusals{
      {"src dst size\n1 0 1MB\n", "f.txt:1: this is not the header"},
      {header, "there are no flows"},
      {header + "1 0 1MB 0us none none\n", "f.txt:2: the line has 6 fields"},
      {header + "1 0 1MB 5 none none auto\n", "f.txt:2: start: "},
      {header + "1 99 1MB 0us none none auto\n", "f.txt:2: "}};
  for (const auto& [text, reason] : refusals) {
    bench.write("f.txt", text);
    EXPECT_THAT(bench.shell("weft check s.toml").err, HasSubstr(reason));
  }
}

}  // namespace
}  // namespace weft
