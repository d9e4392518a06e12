// A MAC in RTL, which has XGMII and does PFC itself.

#include "frame_tests.hpp"

namespace weft {
namespace {

/// The MAC is host1's, and the switch pauses it.
const std::string kBehindMac = R"(
  fabric = { topology = "single_switch", hosts = 4 }
  link = { rate = "10G", mtu = "1024B" }
  switch = { buffer.ingress_limit = "8KB", ecn.enabled = false }
  traffic.incast = { pattern = "incast", size = "100KB", verify = true }
  [rtl.mine]
  block = "link"
  design = "mac"
  link = ["host1", "switch0"]
)";

TEST(RtlMac, SendsAndReceivesInAnIncastWithNoDrop) {
  const test::Run result = TestDesigns().run(kBehindMac);
  EXPECT_EQ(result["drops.total"], 0);
  EXPECT_EQ(result["data.checked_bytes"], 300e3);
  EXPECT_GT(result.port("switch0", 1, "pauses_sent"), 1);
  EXPECT_NEAR(result["goodput_gbps"], 10.0 * 1024 / 1106, 0.2);
  // When the pause arrives, the MAC already holds about one frame, which takes 885 ns to send.
  EXPECT_LT(result["rtl.pause_response_ns"], 2 * 885);
}

TEST(RtlMac, PausesItsPeerWhenItsClientIsSlow) {
  const test::Run result =
      TestDesigns().run(kBehindMac, {"rtl.mine.link=[host0,switch0]", "traffic.incast.size=200KB",
                                     "fault.f.kind=pause_storm", "fault.f.host=0",
                                     "fault.f.start=20us", "fault.f.duration=200us"});
  EXPECT_EQ(result["drops.total"], 0);
  EXPECT_GT(result.port("switch0", 0, "paused_ns"), 100'000);
  EXPECT_EQ(result["data.checked_bytes"], 600e3);
}

TEST(RtlMac, ALaterResponseNeedsThatMuchMoreHeadroom) {
  const TestDesigns program;
  const auto min_headroom = [&](int lag_cycles) {
    const test::Outcome outcome = program.call(
        "size", kBehindMac + "[expect]\n'drops.total' = 0\n",
        {"rtl.mine.pause_response=20us", "hca.ack_timeout=200us", "switch.buffer.cell=64B",
         "rtl.mine.inputs.lag=" + std::to_string(lag_cycles)},
        "--find switch.pfc.headroom --to 40KB --step 256B --json");
    EXPECT_EQ(outcome.exit_status, 0) << outcome.out << outcome.err;
    return std::stod(test::flatten_json(outcome.out).at("/cases/0/least"));
  };
  // 1,000 more cycles of lag let 8,000 B more arrive. The switch drains a third as much in that
  // time, which frees headroom. The tolerance is one frame.
  const double more_bytes = min_headroom(2000) - min_headroom(1000);
  EXPECT_GT(more_bytes, 8000 * 0.5 - 1106);
  EXPECT_LT(more_bytes, 8000 + 1106);
}

TEST(RtlMac, MustKeepToTheRulesOfXgmiiAndPfc) {
  const TestDesigns program;
  const auto breach = [&](const std::vector<std::string>& assignments) {
    return program.run(kBehindMac, assignments, Ending::kFails).findings_of("violation");
  };
  EXPECT_THAT(breach({"rtl.mine.inputs.fault=1"}),
              AllOf(HasSubstr("xgmii_txd has"), HasSubstr("wrong FCS")));
  EXPECT_THAT(breach({"rtl.mine.inputs.fault=2"}),
              HasSubstr("of xgmii_txd and xgmii_txc starts a frame"));
  EXPECT_THAT(breach({"rtl.mine.inputs.fault=3", "link.loss=0.05"}),
              HasSubstr("though its FCS was wrong"));
  EXPECT_THAT(breach({"rtl.mine.inputs.lag=2000"}),
              HasSubstr("xgmii_txd started a frame of priority 3"));
}

TEST(RtlMac, MayDropAFrameWhoseFcsIsWrong) {
  const test::Run result = TestDesigns().run(
      kBehindMac, {"rtl.mine.link=[host0,switch0]", "link.loss=0.01", "hca.ack_timeout=200us"});
  EXPECT_GT(result.port("host0", 0, "drops_link_loss"), 0);
  EXPECT_EQ(result["drops.rtl"], 0);
  EXPECT_EQ(result["data.checked_bytes"], 300e3);
}

TEST(RtlMac, EachStreamMustHaveTheClockThatItsLinkNeeds) {
  const TestDesigns program;
  EXPECT_THAT(program.refusal(kBehindMac, {"rtl.mine.clocks.tx_clk=125MHz"}),
              AllOf(HasSubstr("xgmii_txd carries 8 Gb/s"), HasSubstr("156.25MHz")));
  EXPECT_THAT(program.refusal(kBehindMac, {"fabric.protocol=infiniband"}),
              HasSubstr("carries only Ethernet"));
  EXPECT_THAT(program.refusal(kBehindMac, {"rtl.mine.both_directions=true"}), HasSubstr("already"));
  EXPECT_THAT(program.refusal(kBehindMac, {"link.overhead=64B"}), HasSubstr("their real size"));
  // Clocks that differ by 100 parts per million are accepted.
  EXPECT_EQ(program.run(kBehindMac, {"rtl.mine.clocks.tx_clk=156.265625MHz"})["drops.total"], 0);
}

}  // namespace
}  // namespace weft
