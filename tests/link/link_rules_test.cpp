#include <weft/link/link_rules.hpp>

#include "support/testing.hpp"

namespace weft {

/// A 100G link with 1 us of flight, on which a full packet of 1,024 B takes 81.92 ns.
class Rules {
 public:
  static constexpr Picoseconds kFlight = kMicrosecond;
  static constexpr Picoseconds kPacket = 81'920;

  explicit Rules(const char* protocol) : Rules(settings_of({{"fabric.protocol", protocol}})) {}
  explicit Rules(Settings settings)
      : rules_(LinkConfig::from(settings.set("link.mtu", "1000").set("link.overhead", "24")),
               {{100 * kGbps, kFlight}, {0, 0, 32}, {0, 0, 32}}) {}

  std::string call(int side, LinkPhase phase, const Transfer& transfer, Picoseconds start) {
    return rules_.observe(side, phase, transfer, start + kFlight).value_or("");
  }

  std::string packet(Picoseconds start, Picoseconds duration = kPacket,
                     std::uint32_t sequence = 0) {
    Transfer transfer{duration};
    transfer.link_sequence = sequence;
    transfer.packet.payload_bytes = 1000;
    transfer.packet.frame_bytes = 1024;
    transfer.packet.priority = 3;
    return call(0, LinkPhase::kPacket, transfer, start);
  }

 private:
  LinkRules rules_;
};

TEST(LinkRules, FramesMustKeepTheirTime) {
  Rules rules("roce");
  EXPECT_EQ(rules.packet(0), "");
  EXPECT_EQ(rules.packet(Rules::kPacket), "");
  EXPECT_THAT(rules.packet(2 * Rules::kPacket - 1), HasSubstr("overlaps"));
  EXPECT_THAT(rules.packet(kMicrosecond, Rules::kPacket - 2), HasSubstr("the rate gives"));
}

TEST(LinkRules, EthernetsCreditsMustAddUpAndKeepTheirSpacing) {
  Rules rules(settings_of({{"link.flow_control", "credits"}}));
  const auto total = [](Picoseconds duration_ps, std::uint32_t credits) {
    Transfer transfer{duration_ps};
    transfer.total = {3, credits};
    return transfer;
  };
  for (int packet = 0; packet < 4; ++packet)  // of 8 credits each
    EXPECT_EQ(rules.packet(packet * Rules::kPacket), "");
  EXPECT_EQ(rules.call(1, LinkPhase::kCreditsFreed, total(640, 8), 2 * kMicrosecond), "");
  EXPECT_THAT(rules.call(1, LinkPhase::kCreditsFreed, total(640, 16), 2'511 * kNanosecond),
              HasSubstr("closer than"));
  EXPECT_THAT(rules.call(0, LinkPhase::kCreditsConsumed, total(6'720, 31), 3 * kMicrosecond),
              HasSubstr("where 32 credits"));
  EXPECT_EQ(rules.packet(4 * kMicrosecond), "");
  EXPECT_THAT(rules.packet(5 * kMicrosecond), HasSubstr("without credit"));
}

TEST(LinkRules, ARetryMustNumberItsPacketsAndHaveRoomForThem) {
  Rules rules(settings_of({{"link.retry", "true"}, {"link.replay.frames", "2"}}));
  const auto packet = [&](int microsecond, std::uint32_t sequence) {
    return rules.packet(microsecond * kMicrosecond, Rules::kPacket, sequence);
  };
  EXPECT_EQ(packet(0, 0), "");
  EXPECT_THAT(packet(1, 2), HasSubstr("has the number 2, and not 1"));
  EXPECT_EQ(packet(2, 1), "");
  Transfer acknowledgement{640};
  acknowledgement.packet.frame_bytes = 8;
  acknowledgement.link_sequence = 1;
  EXPECT_EQ(rules.call(1, LinkPhase::kRetry, acknowledgement, 2 * kMicrosecond), "");
  EXPECT_EQ(packet(4, 2), "");
  EXPECT_THAT(packet(5, 3), HasSubstr("no room in the replay buffer"));
}

TEST(LinkRules, AnAbortNeedsAPacketInProgress) {
  Rules rules("roce");
  rules.packet(0);
  EXPECT_EQ(rules.call(0, LinkPhase::kAbort, {}, 10), "");
  rules.packet(kMicrosecond);
  EXPECT_THAT(rules.call(0, LinkPhase::kAbort, {}, 2 * kMicrosecond), HasSubstr("no packet"));
}

TEST(LinkRules, CreditCountsOnlyOnceItHasArrived) {
  for (const Picoseconds early : {0, 1}) {
    Rules rules("infiniband");
    EXPECT_EQ(rules.packet(0), "");
    EXPECT_EQ(rules.packet(Rules::kPacket), "");
    EXPECT_EQ(rules.call(1, LinkPhase::kCredit, {480, {}, {3, 0, 48}}, 0), "");
    EXPECT_EQ(rules.packet(Rules::kFlight + 480 - early).empty(), early == 0);
  }
}

TEST(LinkRules, FctbsMustBeTheBlocksSent) {
  Rules rules("infiniband");
  rules.packet(0);
  EXPECT_THAT(rules.call(0, LinkPhase::kCredit, {480, {}, {3, 15, 32}}, kMicrosecond),
              HasSubstr("FCTBS is 15 where 16"));
}

TEST(LinkRules, APauseBindsFromItsArrivalToItsExpiry) {
  Rules rules("roce");
  EXPECT_EQ(rules.call(1, LinkPhase::kPause, {6720, {}, {}, {lane_bit(3), {0, 0, 0, 100}}}, 0), "");
  const Picoseconds arrival = Rules::kFlight + 6720;
  EXPECT_EQ(rules.packet(arrival - 1), "");
  EXPECT_THAT(rules.packet(arrival + Rules::kPacket), HasSubstr("paused"));
  EXPECT_EQ(rules.packet(arrival + 512'000), "");
  EXPECT_THAT(rules.call(1, LinkPhase::kCredit, {640}, kMicrosecond), HasSubstr("without credits"));
}

}  // namespace weft
