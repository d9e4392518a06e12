// Aggregation trees in whole fabrics: their limits, and what happens when they break.

#include "support/testing.hpp"

namespace weft {
namespace {

/// A link carries 100 B per nanosecond, and each cable takes 500 ns.
const std::string kFatTree = R"(
  fabric = { topology = "fat_tree", radix = 4 }
  link = { rate = "800Gbps", delay = "500ns", overhead = "1B" }
  switch.preset = "ideal"
  hca = { congestion = "none", ack_timeout = "100us" }
  [traffic.a]
  pattern = "all_reduce"
  algorithm = "sharp"
  size = "4MiB"
)";

const std::string kTwoJobs = kFatTree + R"(
  ranks = [0, 2, 4]
  [traffic.b]
  pattern = "all_reduce"
  algorithm = "sharp"
  size = "4MiB"
  ranks = [1, 3, 5]
)";

const std::vector<std::string> kVerified{"traffic.a.verify=true", "traffic.a.size=400KB"};

std::vector<std::string> verified(std::vector<std::string> keys) {
  keys.insert(keys.begin(), kVerified.begin(), kVerified.end());
  return keys;
}

}  // namespace

TEST(Aggregation, LatencyGrowsWithTheTreesDepthAndNotItsRanks) {
  const auto time_ns = [](const std::string& ranks) {
    return run(kFatTree, {"traffic.a.size=8", "traffic.a.ranks=" + ranks})["traffic.a.time_ns"];
  };
  EXPECT_NEAR(time_ns("2"), 1000, 1);
  EXPECT_NEAR(time_ns("4"), 2000, 1);
  EXPECT_NEAR(time_ns("[0,15]"), 3000, 1);
  EXPECT_NEAR(time_ns("16"), 3000, 1);
}

TEST(Aggregation, EachLevelAddsItsPipelineDepth) {
  const auto result =
      run(kFatTree, {"traffic.a.size=8", "switch.clock=1GHz", "switch.reduction.depth=100"});
  EXPECT_NEAR(result["traffic.a.time_ns"], 3000 + 3 * 100, 6);
}

TEST(Aggregation, WidthLimitsTheStreamAndIsSharedByTrees) {
  const std::vector<std::string> narrow{"switch.clock=1GHz", "switch.reduction.width=8B"};
  const auto alone = run(kFatTree, narrow);
  EXPECT_NEAR(alone["traffic.a.algbw_gbytes_per_s"], 8, 0.08);
  EXPECT_THAT(alone.findings_of("bottleneck"), HasSubstr("width of the reduction engine"));
  EXPECT_NEAR(run(kTwoJobs, narrow)["time.end_ns"], 2 * alone["time.end_ns"], 10'000);
  EXPECT_NEAR(run(kTwoJobs, {narrow[0], narrow[1], "switch.reduction.alus=2"})["time.end_ns"],
              alone["time.end_ns"], 1'000);
}

TEST(Aggregation, MemoryIsAWindowOverTheTreesRoundTrip) {
  constexpr double kRoundTripNs = 6 * (500 + 40.97);
  for (const int packets : {1, 16}) {
    const auto result = run(kFatTree, {fmt::format("switch.reduction.memory={}", packets * 4096)});
    EXPECT_NEAR(result["traffic.a.algbw_gbytes_per_s"] / (packets * 4096 / kRoundTripNs), 1, 0.01);
    EXPECT_EQ(result["reduction.peak_bytes"], packets * 4096);
    EXPECT_THAT(result.findings_of("bottleneck"), HasSubstr("switch.reduction.memory"));
  }
}

TEST(Aggregation, ThePeakIsTheLeastMemoryThatChangesNothing) {
  const auto ample = run(kFatTree);
  const double peak_bytes = ample["reduction.peak_bytes"];
  EXPECT_EQ(run(kFatTree, {fmt::format("switch.reduction.memory={}", peak_bytes)})["time.end_ns"],
            ample["time.end_ns"]);
  EXPECT_GT(
      run(kFatTree, {fmt::format("switch.reduction.memory={}", peak_bytes - 8192)})["time.end_ns"],
      ample["time.end_ns"]);
}

TEST(Aggregation, WithoutStreamingTheOutstandingOperationsSetTheRate) {
  const auto result = run(kFatTree, {"traffic.a.size=64KiB", "switch.reduction.streaming=false",
                                     "switch.reduction.operations=4"});
  EXPECT_EQ(result["reduction.operations"], 256);
  EXPECT_NEAR(result["traffic.a.time_ns"], 256 / 4.0 * 6 * (500 + 2.57), 50);
  EXPECT_THAT(result.findings_of("bottleneck"), HasSubstr("switch.reduction.operations"));
}

TEST(Aggregation, ALateChildHoldsTheOthersAtTheirWindow) {
  const auto result = run(kFatTree, {"switch.reduction.memory=512KiB", "traffic.a.stragglers=[5]",
                                     "traffic.a.straggler_delay=1ms", "stop=900us"});
  EXPECT_EQ(result.port("host0", 0, "PortXmitPkts"), 128);
  EXPECT_EQ(result["retransmits.timeouts"], 0);
  EXPECT_THAT(run(kFatTree, {"traffic.a.stragglers=[5]", "traffic.a.straggler_delay=1ms"})
                  .findings_of("bottleneck"),
              HasSubstr("late child"));
}

TEST(Aggregation, ATreeSharesItsLinksWithOtherTraffic) {
  for (const char* protocol : {"roce", "infiniband"}) {
    const auto result =
        run(kFatTree +
                "[traffic.other]\npattern = 'flows'\nflows = [{ src = 1, dst = 0, size = '4MiB' }]",
            {"traffic.a.ranks=[0,2]", "traffic.a.size=2MiB",
             std::string("fabric.protocol=") + protocol});
    EXPECT_NEAR(result["time.end_ns"], 6 * 10'486, 3'000) << protocol;
    EXPECT_NEAR(result["traffic.a.time_ns"], 4 * 10'486 + 2'160, 1'500) << protocol;
  }
}

TEST(Aggregation, AJobWithoutTreesFallsBackOrWaitsAndSaysSo) {
  const auto fell = run(kTwoJobs, {"switch.reduction.trees=1", "traffic.b.verify=true"});
  EXPECT_EQ(fell["traffic.a.fallbacks"] + 2 * fell["traffic.b.fallbacks"], 2);
  EXPECT_EQ(fell["traffic.b.sent_bytes"], 2 * 2 * (4 << 20));
  EXPECT_THAT(fell.findings_of("trees"),
              HasSubstr("traffic.b: at 0 ns it fell back from sharp to ring"));

  const auto waited = run(kTwoJobs, {"switch.reduction.trees=1", "traffic.b.when_full=wait"});
  EXPECT_EQ(waited["traffic.b.tree_wait_ns"], waited["traffic.a.time_ns"]);
  EXPECT_NEAR(waited["traffic.b.time_ns"], 2 * waited["traffic.a.time_ns"], 1);
  EXPECT_EQ(run(kTwoJobs, {"switch.reduction.trees=1", "traffic.b.when_full=wait",
                           "stop=9us"})["traffic.b.tree_wait_ns"],
            9000);
  EXPECT_EQ(run(kFatTree,
                {"switch.reduction.trees=0", "traffic.a.when_full=wait"})["traffic.a.fallbacks"],
            1);
}

TEST(Aggregation, ATreeGoesRoundSwitchesWithoutAnEngine) {
  const auto result =
      run(kFatTree, {"override.old.match=spine0", "override.old.switch.reduction.trees=0"});
  EXPECT_EQ(result["traffic.a.fallbacks"], 0);
  EXPECT_EQ(result.port("spine0", 0, "PortRcvPkts"), 0);
}

TEST(Aggregation, ResultsRepeatBitForBitWhateverTheArrivalOrder) {
  const auto digest = [](const std::vector<std::string>& keys) {
    const auto result = run(kFatTree, verified(keys));
    EXPECT_EQ(result.exit_status, 0);
    return result["traffic.a.result_digest"];
  };
  const double in_step = digest({});
  EXPECT_EQ(digest({"traffic.a.stragglers=[0,5,8]"}), in_step);
  EXPECT_EQ(digest({"link.loss=0.01"}), in_step);
  EXPECT_NE(digest({"traffic.a.algorithm=ring"}),
            in_step);  // which shows that these sums depend on the order of addition
}

TEST(Aggregation, APlantedFaultInOneAluFailsVerification) {
  for (const std::string type : {"float32", "bfloat16", "int8"}) {
    const Workspace space;
    space.write("s.toml",
                kFatTree + fmt::format("verify = true\ntype = '{}'\n[override.bad]\nmatch = "
                                       "'leaf3'\nswitch.reduction.stuck_bit = 0",
                                       type));
    const test::Outcome outcome = space.shell("weft run s.toml --set traffic.a.size=4KiB");
    EXPECT_EQ(outcome.exit_status, 1) << type;
    EXPECT_THAT(outcome.out, HasSubstr("arrived wrong"));
  }
}

TEST(Aggregation, ALostLinkGivesRightSumsAtAnyMoment) {
  const std::string cut =
      kFatTree + "[fault.cut]\nkind = 'link_down'\nlink = ['leaf0', 'spine0']\n";
  for (const char* protocol : {"roce", "infiniband"}) {
    for (const int start_ns : {400, 2000, 5000, 5900}) {
      const auto result = run(cut, verified({fmt::format("fault.cut.start={}ns", start_ns),
                                             std::string("fabric.protocol=") + protocol}));
      EXPECT_EQ(result.exit_status, 0) << result.out;
      EXPECT_EQ(result["data.checked_bytes"], 16 * 400'000);
      EXPECT_LE(result["traffic.a.wirebw_gbytes_per_s"], 100);
      EXPECT_EQ(result["traffic.a.fallbacks"], 1) << start_ns;
    }
  }
}

TEST(Aggregation, ALostHostFailsItsJobAndEndsTheRun) {
  const auto result = run_failing(
      kFatTree + "[fault.cut]\nkind = 'link_down'\nhost = 3\nstart = '2us'", verified({}));
  EXPECT_EQ(result["data.wrong_bytes"], 0);
  EXPECT_EQ(result.metrics.count("traffic.a.time_ns"), 0);
  EXPECT_THAT(result.findings_of("warning"), HasSubstr("ran out of retries"));
}

}  // namespace weft
