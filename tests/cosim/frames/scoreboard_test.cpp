// How the scoreboard treats a design that changes, drops, delays or adds frames.

#include "frame_tests.hpp"

namespace weft {
namespace {

using testing::ContainsRegex;

/// Ten packets, of which the fourth is the victim.
const std::string kMeddled = R"(
  fabric = { topology = "single_switch", hosts = 2 }
  link.rate = "100G"
  hca.ack_timeout = "50us"
  traffic.one = { pattern = "incast", size = "40960B", verify = true }
  [rtl.mine]
  block = "link"
  design = "meddler"
  link = ["switch0", "host0"]
  clock = "250MHz"
  patience = 2000
  inputs = { victim = 3, place = 1000 }
)";

class Meddling : public testing::TestWithParam<const char*> {
 protected:
  test::Run meddle(Action action, std::vector<std::string> assignments,
                   Ending ending = Ending::kPasses) {
    assignments.push_back(fmt::format("rtl.mine.inputs.action={}", static_cast<int>(action)));
    assignments.push_back(std::string("fabric.protocol=") + GetParam());
    test::Run result = program_.run(kMeddled, assignments, ending);
    if (ending == Ending::kPasses) {
      EXPECT_EQ(result["data.checked_bytes"], 40960);
    }
    return result;
  }

  /// Runs a design that must cause one violation and leave a waveform. Returns the message.
  std::string breach(Action action, const std::vector<std::string>& assignments = {}) {
    const test::Run result = meddle(action, assignments, Ending::kFails);
    EXPECT_EQ(result["rtl.mismatches"], 1);
    EXPECT_GT(program_.read("out/rtl.mine.fst").size(), 500U);
    std::string message = result.findings_of("violation");
    EXPECT_THAT(message,
                ContainsRegex(
                    "^[^\n]*meddler in the link from switch0 to host0, cycle [0-9,]+ [^\n]*\n?$"));
    return message;
  }

  std::string stall(Action action) {
    const test::Run result = meddle(action, {}, Ending::kStalls);
    EXPECT_EQ(result.findings_of("violation"), "");
    return result.findings_of("stall");
  }

  TestDesigns program_;
};

INSTANTIATE_TEST_SUITE_P(Protocols, Meddling, testing::Values("roce", "infiniband"),
                         [](const auto& protocol) { return protocol.param; });

TEST_P(Meddling, IsABreachUnlessItIsAllowed) {
  EXPECT_EQ(meddle(kBehaves, {})["drops.total"], 0);
  const std::string victim = "m_axis_tdata has the write from host1 to host0 with PSN 3";
  EXPECT_THAT(breach(kFlipsByte), AllOf(HasSubstr(victim), HasSubstr("but byte 1000 is")));
  EXPECT_THAT(breach(kTruncates), AllOf(HasSubstr(victim), HasSubstr(R"(allow "change")")));
  EXPECT_THAT(breach(kRepeats), HasSubstr(victim + " again"));
  EXPECT_THAT(breach(kMarksBad), AllOf(HasSubstr(victim), HasSubstr("marked as bad")));
  for (const Action action : {kDrops, kSwaps})
    EXPECT_THAT(breach(action), ContainsRegex("PSN 4 before .* PSN 3 .* lost or reordered"));
  EXPECT_THAT(breach(kSwaps, {"rtl.mine.allow=loss"}),
              HasSubstr("after a later frame of its flow"));
  EXPECT_THAT(breach(kDrops, {"rtl.mine.inputs.victim=9"}),
              ContainsRegex("PSN 9 .* so it is lost"));
  EXPECT_THAT(breach(kDrops, {"rtl.mine.allow=reorder"}), ContainsRegex("PSN 3 .* so it is lost"));
  EXPECT_THAT(breach(kWavers), HasSubstr("m_axis_tdata changed while m_axis_tready was low"));
}

TEST_P(Meddling, ACorruptedByteIsCaughtByTheIcrcAndRepaired) {
  const test::Run result = meddle(kFlipsByte, {"rtl.mine.allow=change"});
  EXPECT_EQ(result["drops.icrc"], 1);
  EXPECT_EQ(result.port("host0", 0, "drops_icrc"), 1);
  EXPECT_GT(result["retransmits.packets"], 0);
}

TEST_P(Meddling, NoByteOfAHeaderCanBeChangedToAnyHarm) {
  for (int place = 0; place < 56; ++place) {
    const test::Run result = meddle(
        kFlipsByte, {"rtl.mine.allow=change", "rtl.mine.inputs.place=" + std::to_string(place)});
    EXPECT_LE(result["drops.icrc"] + result["drops.malformed"], 1) << place;
    EXPECT_EQ(result["retransmits.packets"] > 0, result["drops.total"] > 0) << place;
  }
}

TEST_P(Meddling, WhatIsAllowedIsCountedAndRepaired) {
  EXPECT_EQ(meddle(kDrops, {"rtl.mine.allow=loss"})["drops.rtl"], 1);
  EXPECT_EQ(meddle(kDrops, {"rtl.mine.allow=loss", "rtl.mine.inputs.victim=9"})["drops.rtl"], 1);
  EXPECT_EQ(meddle(kMarksBad, {"rtl.mine.allow=loss"})["drops.link_loss"], 1);
  EXPECT_EQ(meddle(kTruncates, {"rtl.mine.allow=change"})["drops.malformed"], 1);
  EXPECT_EQ(meddle(kRepeats, {"rtl.mine.allow=repeat"}).port("host0", 0, "PortRcvPkts"), 11);
  EXPECT_EQ(meddle(kSwaps, {"rtl.mine.allow=[loss,reorder]"})["reorder.packets"], 1);
}

TEST_P(Meddling, AFrameOfItsOwnThatIsNoPacketIsMalformed) {
  const test::Run result = meddle(kAddsNoise, {});
  EXPECT_EQ(result["drops.malformed"], 1);
  EXPECT_THAT(result.findings_of("warning"),
              HasSubstr("the first malformed frame began on m_axis_tdata"));
}

TEST_P(Meddling, ADesignThatNeverAnswersIsAStallWithItsName) {
  EXPECT_THAT(stall(kNeverSends), AllOf(HasSubstr("meddler in the link"),
                                        HasSubstr("10 frames, and passed none on in 2,000")));
  EXPECT_THAT(stall(kNeverTakes), HasSubstr("s_axis_tready has kept a frame waiting"));
  const test::Run result = meddle(kNeverEnds, {"rtl.mine.inputs.victim=9"}, Ending::kStalls);
  EXPECT_THAT(result.findings_of("stall"), HasSubstr("the frame on m_axis_tdata has not ended"));
}

TEST_P(Meddling, ADesignThatLeavesGapsHasItsFramesStored) {
  const test::Run found = meddle(kLeavesGaps, {"rtl.mine.inputs.victim=0"});
  const test::Run told = meddle(kLeavesGaps, {"rtl.mine.inputs.victim=0", "rtl.mine.store=output"});
  EXPECT_THAT(found.findings_of("rtl"), HasSubstr("stored as it leaves gaps"));
  EXPECT_EQ(found.findings_of("warning"), "");
  EXPECT_EQ(found["latency.mean_ns"], told["latency.mean_ns"]);
  // 10 frames of 65 beats, one beat every four cycles of 4 ns
  EXPECT_GT(found["time.end_ns"], 10 * 65 * 4 * 4);

  // These gaps begin too late for the trial run to detect them, so Weft can only warn.
  EXPECT_THAT(meddle(kLeavesGaps, {"rtl.mine.inputs.victim=8"}).findings_of("warning"),
              HasSubstr(R"(store = "output")"));
}

TEST_P(Meddling, SilenceIsReportedThoughTheRunStopsBeforePatienceRunsOut) {
  const std::vector<std::string> short_run{"rtl.mine.patience=100000", "stop=40us"};
  for (const Action action : {kNeverSends, kNeverTakes}) {
    const test::Run result = meddle(action, short_run, Ending::kStalls);
    EXPECT_THAT(result.findings_of("stall"), HasSubstr("when the run ended, it had held frames"));
    EXPECT_EQ(result.findings_of("warning"), "");
  }
}

TEST_P(Meddling, ALossIsFoundThoughTheTrafficGoesOn) {
  EXPECT_THAT(breach(kDrops, {"rtl.mine.allow=reorder", "traffic.one.size=4MB",
                              "traffic.one.transport=uc", "traffic.one.verify=false"}),
              ContainsRegex("cycle 2... .* PSN 3 .* therefore lost;"));
}

TEST_P(Meddling, ATimerFiresOnTime) {
  // The design starts to forward at this cycle after its reset, long after a frame has arrived.
  const auto arrival_ns = [&](int cycle) {
    return meddle(kWaitsForTimer,
                  {"rtl.mine.inputs.place=" + std::to_string(cycle), "link.mtu=4096B",
                   "rtl.mine.patience=100000", "hca.ack_timeout=1ms"})["time.end_ns"];
  };
  const double first_ns = arrival_ns(10'000);
  EXPECT_NEAR(arrival_ns(60'000) - first_ns, 50'000 * 4, 1e-3);
  EXPECT_NEAR(first_ns, 10'000 * 4 + 10 * 4178 * 0.08 + 1000,
              1000);  // the timer, then ten packets and an acknowledgement
}

TEST(Meddler, APauseThatItMakesIsObeyed) {
  // The host's acknowledgements wait for 1,000 quanta of 5.12 ns.
  const test::Run result = TestDesigns().run(
      kMeddled, {fmt::format("rtl.mine.inputs.action={}", static_cast<int>(kAddsPause))});
  EXPECT_EQ(result["pfc.pauses"], 1);
  EXPECT_NEAR(result.port("host0", 0, "paused_ns"), 5120, 1e-3);
}

}  // namespace
}  // namespace weft
