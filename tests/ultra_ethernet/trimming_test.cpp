// Trimming in the switch: its threshold, its queue, its share of the link, and its memory.

#include "fabrics.hpp"

namespace weft {
namespace {

/// Nothing slows the senders, so the queue stays at its threshold.
const Keys kUnchecked{"traffic.t.transport=rudi", "switch.trim.resent_factor=1"};

}  // namespace

TEST(Trimming, EachTrimBringsOneNackAndOneRepeat) {
  const auto result = run(kSixteenToOne);
  EXPECT_GT(result["trims.packets"], 0);
  EXPECT_EQ(result["retransmits.trimmed"], result["trims.packets"]);
  EXPECT_EQ(result["retransmits.packets"], result["trims.packets"]);
  EXPECT_EQ(result.port("switch0", 0, "trims"), result["trims.packets"]);
  EXPECT_EQ(4 * result.port("switch0", 0, "PortXmitData"),
            16 * 256 * (4096 + kWriteHeaderBytes) + 64 * result["trims.packets"]);
  EXPECT_THAT(result.findings_of("trims"), HasSubstr("switch0 port 0"));
}

TEST(Trimming, TheThresholdCountsCells) {
  for (const auto& [cell_bytes, packets] : {std::pair{64, 25}, {2048, 17}}) {
    const auto result = run(
        kSixteenToOne, and_keys(kUnchecked, {"switch.trim.threshold=104KiB", "switch.trim.share=1",
                                             fmt::format("switch.buffer.cell={}", cell_bytes)}));
    const double packet_bytes = std::ceil((4096 + kWriteHeaderBytes) / cell_bytes) * cell_bytes;
    // Each sender may also have a header waiting, and a packet on its way in.
    EXPECT_THAT(peak_queue(result, 0) / packet_bytes,
                AllOf(testing::Ge(packets), testing::Le(packets + 16)));
  }
}

/// Without a limit, the headers of 199 senders would fill the link: 199 x 84 B arrive in the time
/// of one 4,222 B packet.
TEST(Trimming, HeadersTakeNoMoreThanTheirShare) {
  for (const double share : {0.25, 0.5, 0.75}) {
    const auto result = run(
        kSixteenToOne,
        and_keys(kUnchecked, {"fabric.hosts=200", "stop=1ms", "traffic.t.size=1GB",
                              "hca.ack_timeout=1s", fmt::format("switch.trim.share={}", share)}));
    EXPECT_NEAR(result["goodput_gbps"], 100 * kPayloadShare * (1 - share), 3) << share;
  }
}

/// ABM and Reverie let a burst take the whole pool, so trimmed headers get a separate pool.
TEST(Trimming, EveryBufferPolicyTrimsWhatItWouldDrop) {
  for (const std::string policy : {"dynamic", "abm", "reverie", "occamy", "push_out"}) {
    const auto result =
        run(kSixteenToOne, {"switch.buffer.policy=" + policy, "switch.buffer.size=400KiB",
                            "switch.pool.headers={ priorities = [6, 7], size = '128KiB' }",
                            "switch.trim.threshold=none", "traffic.t.verify=true"});
    EXPECT_GT(result["trims.packets"], 0) << policy;
    EXPECT_EQ(result["drops.total"], 0) << policy;
    EXPECT_LE(result["buffer.peak_bytes"], 400 * 1024) << policy;
    EXPECT_LT(result["fct.max_ns"], 1.1 * kSixteenToOneNs) << policy;
  }
}

TEST(Trimming, ACrossbarTrimsToo) {
  const auto result = run(kSixteenToOne, {"switch.architecture=input_voq"});
  EXPECT_GT(result["trims.packets"], 0);
  EXPECT_LT(result["fct.max_ns"], 1.1 * kSixteenToOneNs);
}

TEST(Trimming, WithoutItAQueueDropsAtFiveRoundTrips) {
  const auto result = run(kSixteenToOne, {"switch.trim.enabled=false", "fabric.round_trip=10us"});
  EXPECT_EQ(result["trims.packets"], 0);
  EXPECT_GT(result["drops.egress"], 0);
  EXPECT_NEAR(peak_queue(result, 0), 5 * 30 * 17 * 256, 16 * 17 * 256);
}

TEST(Trimming, ALosslessPriorityIsNeverTrimmed) {
  const auto result = run(kSixteenToOne, {"switch.pfc.enabled=true", "switch.trim.enabled=true"});
  EXPECT_EQ(result["trims.packets"], 0);
  EXPECT_EQ(result["drops.total"], 0);
}

TEST(Trimming, RefusesAThresholdThatHoldsNoPacket) {
  EXPECT_THAT(refusal_of_chip(kSixteenToOne, {"switch.trim.threshold=4KiB"}),
              HasSubstr("at least 4202B"));
}

}  // namespace weft
