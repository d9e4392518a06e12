// The whole reduction engine as RTL, shipped and faulty, in all-reduces.

#include "bare_scenario.hpp"

namespace weft {
namespace {

using testing::ContainsRegex;

constexpr const char* kDigest = "traffic.gradients.result_digest";
constexpr const char* kTime = "traffic.gradients.time_ns";

/// The keys that describe faulty_engine.sv, and a job of 2,000 vectors that takes it two passes.
const std::string kSmallEngine =
    "--set fabric.hosts=4 --set traffic.gradients.stragglers=[3] "
    "--set traffic.gradients.straggler_delay=5us "
    "--set traffic.gradients.size=8000B --set traffic.gradients.type=float32 "
    "--set switch.reduction.width=4B --set switch.reduction.memory=32KiB "
    "--set switch.reduction.depth=16 --set switch.reduction.loop_cycles=10 ";

test::Run with_fault(const std::string& mode, const std::string& input) {
  return Bare("reduction_engine")
      .with("faulty_engine", mode, kSmallEngine + "--set rtl.it.inputs." + input);
}

test::Outcome compare_engines(const std::string& keys) {
  return Workspace().shell(
      "'" WEFT_SOURCE_DIR "/scripts/compare-rtl-engine' \"$(command -v weft)\" " + keys);
}

TEST(RtlEngine, TheModelHasItsDigestsAndIsWithinItsStatedErrorOfIt) {
  const test::Outcome outcome = compare_engines("");
  EXPECT_EQ(outcome.exit_status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("| two levels, 2% loss | 9 |"));
  EXPECT_TRUE(Workspace()
                  .shell("cat '" WEFT_SOURCE_DIR "/docs/reference/validation.md'")
                  .out.find(outcome.out) != std::string::npos)
      << "put the output of scripts/compare-rtl-engine in docs/reference/validation.md";
}

TEST(RtlEngine, TheComparisonFailsForSlowerRtl) {
  const test::Outcome outcome = compare_engines("clock=900MHz");
  EXPECT_EQ(outcome.exit_status, 1);
  EXPECT_THAT(outcome.out, ContainsRegex("engine is the limit.* same .* -(9|10)\\.[0-9]+% "));
}

TEST(RtlEngine, ChangesNothingInShadow) {
  const Bare bare("reduction_engine");
  const test::Run alone = bare.alone();
  test::Run shadowed = bare.with("auto", "shadow");
  EXPECT_EQ(shadowed.exit_status, 0) << shadowed.out << shadowed.err;
  EXPECT_EQ(shadowed.findings_of("warning"), "");
  EXPECT_GT(shadowed.metrics.extract("rtl.cycles").mapped(), 2 * 6'251);
  EXPECT_EQ(shadowed.metrics.extract("rtl.mismatches").mapped(), 0);
  EXPECT_EQ(shadowed.metrics, alone.metrics);
  EXPECT_EQ(shadowed.ports, alone.ports);
}

TEST(RtlEngine, TakesItsOwnCyclesWhateverTheModelsKeysSay) {
  const Bare bare("reduction_engine");
  const std::string two_passes = "--set traffic.gradients.size=160B --set switch.reduction.depth=";
  const test::Run rtl = bare.with("auto", "replace", two_passes + "500");
  EXPECT_EQ(rtl[kTime], bare.alone(two_passes + "0")[kTime] + 3 * 4 + 10);
  EXPECT_EQ(rtl["reduction.alu_busy_ns"], 16 + 160 / 16);
  EXPECT_THAT(rtl.findings_of("warning"), HasSubstr("had a result 478 ns sooner"));
}

TEST(RtlEngine, IsTimedWithZerosIfNoDataMoves) {
  const Bare bare("reduction_engine");
  const test::Run timed = bare.with(
      "auto", "replace", "--set traffic.gradients.verify=false --set traffic.gradients.type=int16");
  EXPECT_EQ(timed[kTime], bare.with("auto", "replace")[kTime]);
  EXPECT_THAT(timed.findings_of("warning"), HasSubstr("timed with zeros"));
}

TEST(RtlEngine, ServesTwoTreesAtOnce) {
  const Bare bare("reduction_engine");
  const std::string other =
      "--set 'traffic.other={ pattern = \"all_reduce\", algorithm = \"sharp\", size = \"50KB\", "
      "type = \"int32\", operator = \"max\", verify = true, ranks = [1, 2, 3, 4, 7] }'";
  const test::Run model = bare.alone(other);
  const test::Run rtl = bare.with("auto", "replace", other);
  EXPECT_EQ(rtl.exit_status, 0) << rtl.out << rtl.err;
  EXPECT_EQ(rtl["reduction.alu_busy_ns"], 2 * (6'251 + 3'125));
  EXPECT_EQ(rtl[kDigest], model[kDigest]);
  EXPECT_EQ(rtl["traffic.other.result_digest"], model["traffic.other.result_digest"]);
  EXPECT_NEAR(model["time.end_ns"] / rtl["time.end_ns"], 1, 0.05);
}

// The first job's tree is lost while all 128 slots wait for a late host's operands.
TEST(RtlEngine, FreesTheSlotsOfALostTree) {
  for (const char* mode : {"shadow", "replace"}) {
    const test::Run result = run(R"(
      fabric = { protocol = "infiniband", topology = "leaf_spine", leaves = 2, spines = 2 }
      link.mtu = "256B"
      switch.reduction = { width = "16B", depth = 22, trees = 1, memory = "32KiB" }
      fault.cut = { kind = "link_down", link = ["leaf0", "spine0"], start = "10us" }
      rtl.it = { block = "reduction_engine", device = "leaf0" }
      [traffic.lost]
      pattern = "all_reduce"
      algorithm = "sharp"
      size = "64KiB"
      verify = true
      stragglers = [0]
      straggler_delay = "1ms"
      [traffic.next]
      pattern = "all_reduce"
      algorithm = "sharp"
      size = "64KiB"
      verify = true
      ranks = [1, 2, 3]
      when_full = "wait")",
                                 {std::string("rtl.it.mode=") + mode});
    EXPECT_EQ(result["traffic.lost.fallbacks"], 1) << mode;
    EXPECT_EQ(result["traffic.next.fallbacks"], 0) << mode;
    EXPECT_EQ(result["data.checked_bytes"], (8 + 3) * 65'536) << mode;
    EXPECT_GT(result["rtl.cycles"], (128 + 256) * 16) << mode;
  }
}

TEST(RtlEngine, OtherRtlDecidesTheBitsInReplaceAndIsCaughtInShadow) {
  const double digest = Bare("reduction_engine").alone(kSmallEngine)[kDigest];
  EXPECT_EQ(with_fault("replace", "flips_bit_i=0")[kDigest], digest);
  EXPECT_GT(with_fault("replace", "flips_bit_i=1")["data.wrong_bytes"], 0);
  EXPECT_NE(with_fault("replace", "swaps_children_i=1")[kDigest], digest);

  const test::Run shadowed = with_fault("shadow", "swaps_children_i=1");
  EXPECT_EQ(shadowed.exit_status, 1);
  EXPECT_EQ(shadowed[kDigest], digest);
  EXPECT_THAT(
      shadowed.findings_of("violation"),
      ContainsRegex("cycle [0-9]+ .*sum_data_o.* in the RTL and .* in the model.*rtl.it.fst"));
}

TEST(RtlEngine, TheFabricWaitsForResultsThatAreHeldBack) {
  const test::Run usual = with_fault("replace", "rest_cycles_i=0");
  const test::Run slow = with_fault("replace", "rest_cycles_i=4");
  EXPECT_EQ(slow[kDigest], usual[kDigest]);
  // The last pass takes five cycles per vector instead of one, except for the few vectors that fit
  // in the output queue.
  EXPECT_NEAR(slow[kTime] - usual[kTime], 4 * 2'000, 100);
  EXPECT_EQ(usual.findings_of("warning"), "");
  EXPECT_THAT(slow.findings_of("warning"), HasSubstr("later than switch.reduction"));
}

TEST(RtlEngine, AResultThatCannotBeUsedOrNeverComesIsNamed) {
  for (const char* mode : {"shadow", "replace"}) {
    const test::Run early = with_fault(mode, "forgets_child_i=1");
    EXPECT_EQ(early.exit_status, 1) << mode;
    EXPECT_THAT(early.findings_of("violation"), HasSubstr("before it has had vector 0 of child 3"));
    const test::Run stray = with_fault(mode, "names_wrong_slot_i=1");
    EXPECT_EQ(stray.exit_status, 1) << mode;
    EXPECT_THAT(stray.findings_of("violation"), HasSubstr("slot 8, which has no operand"));
    const test::Run mute = with_fault(mode, "is_mute_i=1");
    EXPECT_EQ(mute.exit_status, 3) << mode;
    EXPECT_THAT(mute.findings_of("stall"), HasSubstr("sum_valid_o has not been active"));
  }
}

TEST(RtlEngine, RefusesWhatItCannotHold) {
  const Bare bare("reduction_engine");
  const std::vector<std::pair<const char*, const char*>> cases{
      {"fabric.hosts=17", "Children = 16"},
      {"switch.reduction.width=32B", "Words = 4"},
      {"switch.reduction.trees=3", "Slots = 128"},
      {"switch.reduction.memory=unlimited", "Slots = 128"},
      {"link.mtu=8KiB", "Vectors = 256"},
      {"switch.reduction.trees=0", "has no reduction engine"},
      {"switch.reduction.alus=2", "one unit for all trees"},
      {"switch.reduction.stuck_bit=3", "which is replaced"},
      {"traffic.gradients.type=int16", "no sum of int16"},
      {"rtl.it.device=host0", "host0 is a host"},
      {R"(rtl.alu={block="reduction_alu",device="switch0"})", "rtl.alu would have no effect"}};
  for (const auto& [assignment, complaint] : cases) {
    const test::Run result = bare.with("auto", "replace", fmt::format("--set '{}'", assignment));
    EXPECT_EQ(result.exit_status, 2) << assignment;
    EXPECT_THAT(result.err, HasSubstr(complaint));
  }
}

}  // namespace
}  // namespace weft
