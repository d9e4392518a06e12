// The shipped blocks, and versions of them with bugs, in the shipped scenarios.

#include <regex>

#include <weft/base/detail/text.hpp>
#include <weft/harness/run_plan.hpp>

#include "bare_scenario.hpp"

namespace weft {
namespace {

using testing::ContainsRegex;
using testing::Not;

std::map<std::string, double> fabric_metrics(test::Run run) {
  run.metrics.erase("rtl.cycles");
  run.metrics.erase("rtl.mismatches");
  return run.metrics;
}

class EachBlock : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Rtl, EachBlock,
                         testing::Values("ingress_buffer", "credit_manager", "pfc", "ecn_marker",
                                         "router", "arbiter", "reduction_alu", "dma_engine"),
                         [](const auto& block) { return block.param; });

TEST_P(EachBlock, ShippedRtlChangesNoResultInEitherMode) {
  const Bare bare(GetParam());
  const test::Run alone = bare.alone("--set seed=7");
  for (const char* mode : {"shadow", "replace"}) {
    const test::Run run = bare.with("auto", mode, "--set seed=7");
    ASSERT_EQ(run.exit_status, 0) << run.out << run.err;
    EXPECT_GT(run["rtl.cycles"], 1000);
    EXPECT_EQ(fabric_metrics(run), alone.metrics);
    EXPECT_EQ(run.flows, alone.flows);
    EXPECT_EQ(run.ports, alone.ports);
  }
}

TEST_P(EachBlock, OtherRtlIsCaughtInShadowAndChangesNothing) {
  const Bare bare(GetParam());
  const test::Run run = bare.with("other_" + GetParam(), "shadow");
  EXPECT_EQ(run.exit_status, 1);
  EXPECT_GE(run["rtl.mismatches"], 1);
  EXPECT_THAT(run.findings_of("violation"),
              ContainsRegex("cycle [0-9]+ .*_o.* is .* in the RTL and .* in the model"));
  EXPECT_THAT(bare.work.list("out"), testing::Contains("rtl.it.fst"));
  EXPECT_EQ(fabric_metrics(run), bare.alone().metrics);
}

TEST_P(EachBlock, OtherRtlDecidesInReplace) {
  const Bare bare(GetParam());
  const test::Run run = bare.with("other_" + GetParam(), "replace");
  EXPECT_EQ(run["rtl.mismatches"], 0) << run.out;
  EXPECT_NE(fabric_metrics(run), bare.alone().metrics);
}

TEST(Rtl, AgreesUnderOtherSettings) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases{
      {"ingress_buffer", {"switch.buffer.cell=208B", "switch.buffer.alpha=4", "link.mtu=1024B"}},
      {"ingress_buffer",
       {"switch.buffer.slices=2", "switch.pipeline.ports=2", "switch.buffer.size=64MiB",
        "switch.class.a={ ports = [1], priorities = [3], ingress_limit = 20000, reserved = 0 }"}},
      {"ecn_marker",
       {"switch.class.3={ kmin = 1000, kmax = 90000, pmax = 0.5 }",
        "switch.class.a={ ports = [1], ecn = false }"}},
      {"ingress_buffer",
       {"switch.preset=tomahawk5", "switch.buffer.size=4MiB", "switch.buffer.egress_limit=64KB"}},
      {"ingress_buffer", {"switch.architecture=input_voq", "link.loss=0.01"}},
      {"credit_manager", {"switch.credits.lane_buffer=1MiB", "link.qos.lanes=15"}},
      {"credit_manager", {"switch.credits.block=256B", "hca.preset=connectx7"}},
      {"pfc", {"link.rate=54.3Gbps", "link.loss=0.01", "switch.pfc.priorities=[0,3,7]"}},
      {"pfc", {"switch.pfc.watchdog=100us"}},
      {"ecn_marker",
       {"fabric.protocol=infiniband", "hca.congestion=infiniband", "switch.fecn.marking_rate=2",
        "switch.fecn.packet_size=2KB"}},
      {"router", {"switch.routing.policy=flowlet", "switch.routing.flowlet_gap=1us"}},
      {"router", {"switch.routing.levels=4", "switch.routing.sample_period=0ns"}},
      {"arbiter", {"switch.architecture=input_fifo", "switch.crossbar.iterations=1"}},
      {"arbiter", {"fabric.hosts=64", "switch.crossbar.speedup=2", "stop=4us"}}};
  for (const auto& [block, assignments] : cases) {
    std::string flags;
    for (const std::string& assignment : assignments) flags += " --set '" + assignment + "'";
    SCOPED_TRACE(block + flags);
    const Bare bare(block);
    const test::Run shadow = bare.with("auto", "shadow", flags);
    ASSERT_NE(shadow.exit_status, 2) << shadow.err;
    EXPECT_EQ(shadow.findings_of("violation"), "");
    EXPECT_THAT(shadow.findings_of("rtl"), HasSubstr("agreed"));
    EXPECT_EQ(fabric_metrics(bare.with("auto", "replace", flags)), bare.alone(flags).metrics);
  }
}

TEST(Rtl, TheWaveformEndsAtTheMismatchAndHasInnerSignals) {
  const Bare bare("ecn_marker");
  const test::Run run = bare.with("other_ecn_marker", "shadow", "--set rtl.it.window=10");
  const std::string message = run.findings_of("violation");
  std::smatch found;
  ASSERT_TRUE(std::regex_search(message, found,
                                std::regex(R"(cycle (\d+) .*mark_o is 0 in the RTL and 1 in the)")))
      << message;
  const std::int64_t edge_ps = std::stoll(found[1]) * 1000;

  const std::string dump = bare.work.shell("fst2vcd out/rtl.it.fst").out;
  EXPECT_THAT(dump, AllOf(HasSubstr(" is_eligible "), HasSubstr(" state_q ")));
  std::vector<std::int64_t> times_ps;
  for (const std::string& line : split(dump, '\n')) {
    if (starts_with(line, "#")) times_ps.push_back(std::stoll(line.substr(1)));
  }
  EXPECT_EQ(times_ps.front(), edge_ps - 9'500);
  EXPECT_THAT(times_ps, testing::Contains(edge_ps));
  EXPECT_LT(times_ps.back(), edge_ps + 1000);
  // The planted bug leaves a packet unmarked between kmin and kmax. The waveform must show that.
  ASSERT_TRUE(std::regex_search(dump, found, std::regex(R"(1 (\S+) is_drawn )")));
  const std::string code = found[1];
  const std::size_t last_edge = dump.find(fmt::format("\n#{}\n", edge_ps));
  EXPECT_EQ(dump[dump.rfind(code + "\n", last_edge) - 1], '1');
}

TEST(Rtl, NoWindowLeavesNoWaveform) {
  const Bare bare("ecn_marker");
  const test::Run run = bare.with("other_ecn_marker", "shadow", "--set rtl.it.window=0");
  EXPECT_EQ(run.exit_status, 1);
  EXPECT_THAT(bare.work.list("out"), Not(testing::Contains("rtl.it.fst")));
}

TEST(Rtl, AnAnswerThatCannotBeCarriedOutStopsAReplacedBlock) {
  const test::Run grants = Bare("arbiter").with("double_grants", "replace");
  EXPECT_EQ(grants.exit_status, 1);
  EXPECT_THAT(grants.findings_of("violation"), HasSubstr("one of them has another grant"));
  EXPECT_LT(grants["time.end_ns"], 40'000);

  const test::Run cells = Bare("ingress_buffer").with("leaking_cells", "replace");
  EXPECT_EQ(cells.exit_status, 1);
  EXPECT_EQ(cells.status, "stopped");
  EXPECT_THAT(cells.findings_of("violation"), HasSubstr("free_cells_o is"));
}

TEST(Rtl, AMapCopesWithLatencyInversionAndABuiltInSetting) {
  const Bare bare("ecn_marker");
  const test::Run run = bare.with("late", "replace", "--json");
  EXPECT_EQ(run.exit_status, 0) << run.err;
  // The design's two cycles of latency add to the egress stage's 50.
  EXPECT_EQ(fabric_metrics(run), bare.alone("--set switch.pipeline.egress_cycles=52").metrics);
  EXPECT_EQ(run.out.front(), '{');
  EXPECT_EQ(run.err, "late_marker starts\n");
}

TEST(Rtl, AFailedAssertionIsAMismatch) {
  const Bare bare("ecn_marker");
  const test::Run run = bare.with("late", "shadow", "--set hca.congestion=none");
  EXPECT_EQ(run.exit_status, 1);
  EXPECT_EQ(run.status, "completed");
  EXPECT_THAT(run.findings_of("violation"),
              ContainsRegex("an assertion failed.* at late_marker.sv:[0-9]+.*rtl.it.fst"));
}

TEST(Rtl, WhatDoesNotFitIsRefused) {
  struct Case {
    const char* block;
    const char* design;
    const char* assignment;
    const char* message;
  };
  for (const auto& [block, design, assignment, message] : std::vector<Case>{
           {"arbiter", "auto", "fabric.hosts=65", "Ports = 64, and the switch's ports need 65"},
           {"arbiter", "auto", "switch.crossbar.iterations=5", "Iterations = 4"},
           {"arbiter", "auto", "rtl.it.device=host1", "host1 is a host"},
           {"arbiter", "auto", "rtl.it.device=swich0", "did you mean switch0?"},
           {"arbiter", "auto", "rtl.it.port=1", "no effect"},
           {"arbiter", "auto", "rtl.it.block=pfc", "do not use PFC"},
           {"arbiter", "auto", "rtl.it.block=ingress_buffer", "no shared pool"},
           {"arbiter", "auto", "rtl.it.design=mine", "use islip"},
           {"arbiter", "other_arbiter", "rtl.it.design=auto", "several designs"},
           {"arbiter", "auto", R"(rtl.b={block="arbiter",device="switch0"})", "already has"},
           {"pfc", "auto", "rtl.it.port=5", "switch0 has no port 5"},
           {"pfc", "auto", "rtl.it.block=arbiter", "no crossbar"},
           {"pfc", "auto", "rtl.it.block=ecn_marker", "does not mark"},
           {"pfc", "auto", "rtl.it.block=credit_manager", "has no credits"},
           {"pfc", "other_pfc", "link.rate=1Gbps", "32 bits for quantum_i"},
           {"router", "auto", "switch.routing.levels=257", "8 bits for a field of levels_i"},
           {"router", "auto", "switch.routing.policy=ecmp", "no route selector"},
           {"ingress_buffer", "other_ingress_buffer", "switch.buffer.size=2MiB", "Cells = 4096"},
           {"credit_manager", "other_credit_manager", "link.qos.lanes=9", "Lanes = 8"},
           {"ecn_marker", "late", "switch.ecn.kmin=60KB", "KMIN = 50000, and switch.ecn.kmin is"},
           {"ecn_marker", "unmapped", "seed=1", "late_marker has no port mark_o"},
           {"ecn_marker", "stray", "seed=1", "ask_*=frame_*, which gives no name"},
           {"ecn_marker", "misspelt", "seed=1", "did you mean request_i?"}}) {
    const test::Run run = Bare(block).with(design, "shadow", fmt::format("--set '{}'", assignment));
    EXPECT_EQ(run.exit_status, 2) << assignment;
    EXPECT_THAT(run.err, HasSubstr(message));
  }
}

TEST(Rtl, CheckRefusesAsRunDoes) {
  const test::Outcome outcome =
      Workspace().shell("weft check '" + scenario_path("arbiter") + "' --set fabric.hosts=65");
  EXPECT_EQ(outcome.exit_status, 2);
  EXPECT_THAT(outcome.err, ContainsRegex("arbiter.toml:[0-9]+: .*Ports = 64"));
}

TEST(Rtl, RtlThatNoTrafficReachesIsPointedOut) {
  const test::Run run = Bare("router").with("auto", "shadow", "--set rtl.it.device=spine0");
  EXPECT_THAT(run.findings_of("warning"), HasSubstr("no traffic reached route_selector in spine0"));
}

// This test program has the transactors but no design, like a build without Verilator.
TEST(Rtl, ABuildWithoutVerilatorSaysSo) {
  EXPECT_THAT(error_of([] { RunPlan(Scenario::load(scenario_path("pfc"))); }),
              HasSubstr("built without Verilator"));
}

}  // namespace
}  // namespace weft
