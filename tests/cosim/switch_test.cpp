// The whole RTL switch in a fabric.

#include "bare_scenario.hpp"

namespace weft {
namespace {

using testing::ContainsRegex;

TEST(RtlSwitch, TheModelIsWithinItsStatedErrorOfIt) {
  const test::Outcome outcome =
      Workspace().shell("'" WEFT_SOURCE_DIR "/scripts/compare-rtl' \"$(command -v weft)\"");
  EXPECT_EQ(outcome.exit_status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("| incast | 80% |"));
  const std::string page = Workspace().shell("cat '" WEFT_SOURCE_DIR "/docs/validation.md'").out;
  EXPECT_NE(page.find(outcome.out), std::string::npos)
      << "put the output of scripts/compare-rtl in docs/validation.md";
}

TEST(RtlSwitch, IdleLatencyIsThatOfItsStages) {
  // A 1,066 B frame takes 21.32 ns, and its first 64 B are in at 11.28 ns. The next edge is at 12,
  // and 4 + 2 cycles later it is on the second cable.
  const test::Run result = run(R"(
    fabric = { protocol = "infiniband", topology = "single_switch", hosts = 2 }
    link = { delay = "10ns", qos.lanes = 2 }
    switch.preset = "rtl"
    traffic.one = { pattern = "incast", size = "1024B" }
    rtl.whole = { block = "switch", device = "switch0" })");
  EXPECT_DOUBLE_EQ(result["latency.mean_ns"], 12 + 6 + 10 + 21.32);
  EXPECT_LT(result["rtl.cycles"], 60);  // of the 80 or so until the acknowledgement is back
}

TEST(RtlSwitch, CarriesTheSameDataUnderOtherSettings) {
  const Bare bare("switch");
  for (const char* flags : {"--set link.mtu=100B", "--set link.length=300m", "--set link.delay=0ns",
                            "--set link.rate=EDR --set switch.crossbar.speedup=5.12",
                            "--set switch.clock=781.25MHz --set switch.crossbar.speedup=1",
                            "--set switch.clock=1.3GHz --set switch.crossbar.speedup=1.664",
                            "--set hca.preset=connectx7 --set traffic.incast.op=read"}) {
    const test::Run rtl = bare.with("auto", "replace", flags);
    ASSERT_EQ(rtl.exit_status, 0) << flags << rtl.out << rtl.err;
    EXPECT_EQ(rtl["data.checked_bytes"], 1'600'000) << flags;
    EXPECT_NEAR(bare.alone(flags)["time.end_ns"] / rtl["time.end_ns"], 1, 0.02) << flags;
  }
}

TEST(RtlSwitch, TellsApartEqualPacketsThatComeInByDifferentPorts) {
  for (const char* recovery : {"hca.recovery=selective", "hca.recovery=go_back_n"}) {
    const test::Run result = run(R"(
      fabric = { protocol = "infiniband", topology = "fat_tree", radix = 4 }
      link.qos.lanes = 2
      switch = { preset = "rtl", routing.policy = "adaptive" }
      traffic.all = { pattern = "permutation", size = "1MB", verify = true }
      rtl.whole = { block = "switch", device = "leaf0" })",
                                 {recovery, "stop=100us"});
    EXPECT_GT(result["reorder.packets"], 0);
    EXPECT_EQ(result["rtl.mismatches"], 0) << result.out;
  }
}

TEST(RtlSwitch, AWrongByteIsCaughtAtItsPins) {
  const Bare bare("switch");
  const test::Run result = bare.with("corrupting_switch", "replace");
  EXPECT_EQ(result.exit_status, 1);
  EXPECT_EQ(result["rtl.mismatches"], 1);
  EXPECT_THAT(result.findings_of("violation"),
              ContainsRegex("cycle [0-9]+ .*tx_data_o\\[.* in the RTL and .* in the model"));
  EXPECT_THAT(bare.work.list("out"), testing::Contains("rtl.it.fst"));
}

TEST(RtlSwitch, RefusesSettingsThatDescribeAnotherSwitch) {
  const Bare bare("switch");
  EXPECT_THAT(bare.with("auto", "shadow").err, HasSubstr(R"(set mode = "replace")"));
  const std::vector<std::pair<const char*, const char*>> cases{
      {"fabric.hosts=5", "Ports = 4"},
      {"link.qos.lanes=4", "Lanes = 2"},
      {"link.qos.high_limit=255", "serves its lanes in turn"},
      {"link.mtu=8KiB", "PacketCells = 65"},
      {"link.overhead=40B", "real headers"},
      {"link.loss=0.01", "lose nothing"},
      {"link.rate=XDR", "lower link.rate"},
      {"link.rate=HDR", "speedup = 2.56"},
      {"switch.architecture=input_fifo", "virtual output queues"},
      {"switch.forwarding=store_and_forward", "cuts through"},
      {"switch.pipeline.route_cycles=2", "in 4 cycles"},
      {"switch.credits.block=128B", "credits of 64 B"},
      {"switch.credits.lane_buffer=32KiB", "LaneCells = 256"},
      {"switch.crossbar.cell=1B", "crosses in beats"},
      {"switch.crossbar.iterations=4", "Iterations = 2"},
      {"switch.crossbar.output_buffer=8KiB", "OutputCells = 64"},
      {"switch.reduction.trees=1", "no reduction engine"}};
  for (const auto& [assignment, complaint] : cases) {
    const test::Run result = bare.with("auto", "replace", std::string("--set ") + assignment);
    EXPECT_EQ(result.exit_status, 2) << assignment;
    EXPECT_THAT(result.err, HasSubstr(complaint));
  }
}

}  // namespace
}  // namespace weft
