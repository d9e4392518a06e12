#include <weft/transport/reliable.hpp>

#include "support/testing.hpp"

namespace weft {

TEST(Requester, AsksForAnAckEveryNthPacketAndAtTheEnd) {
  Requester requester({3, 1000, 7});
  requester.append(7);
  std::vector<bool> asks;
  while (requester.has_packet()) asks.push_back(requester.send(requester.next() == 6, 0).wants_ack);
  EXPECT_THAT(asks, ElementsAre(false, false, true, false, false, true, true));
}

TEST(Requester, GoesBackToWhatANakNames) {
  Requester requester({});
  requester.append(10);
  for (int i = 0; i < 6; ++i) requester.send(false, 0);
  requester.on_nak(2, 0);
  EXPECT_EQ(requester.acknowledged(), 2);
  const Requester::Sent sent = requester.send(false, 0);
  EXPECT_EQ(sent.sequence, 2);
  EXPECT_TRUE(sent.is_repeat);
  requester.on_ack(0, 0);  // old news
  EXPECT_EQ(requester.acknowledged(), 2);
}

TEST(Requester, FailsAfterItsRetriesWithoutProgress) {
  Requester requester({1, 1000, 2});
  requester.append(1);
  for (const bool survives : {true, true, false}) {
    requester.send(true, 50);
    EXPECT_EQ(requester.deadline(), 1050);
    EXPECT_EQ(requester.on_timeout(), survives);
  }
}

TEST(Responder, ReportsEachGapOnce) {
  using Verdict = Responder::Verdict;
  Responder responder;
  std::vector<Verdict> verdicts;
  for (const std::uint32_t sequence : {0, 2, 3, 0, 1, 3})
    verdicts.push_back(responder.receive(sequence));
  EXPECT_THAT(verdicts, ElementsAre(Verdict::kAccept, Verdict::kNewGap, Verdict::kKnownGap,
                                    Verdict::kDuplicate, Verdict::kAccept, Verdict::kNewGap));
}

TEST(Reliable, SequenceNumbersWrapAt24Bits) {
  Requester requester({});
  Responder responder;
  const std::int64_t packets = (1 << 24) + 5;
  requester.append(packets);
  while (requester.has_packet()) {
    const std::uint32_t sequence = requester.send(false, 0).sequence;
    if (responder.receive(sequence) == Responder::Verdict::kAccept) requester.on_ack(sequence, 0);
  }
  EXPECT_EQ(requester.acknowledged(), packets);
  EXPECT_EQ(responder.expected(), 5);
}

}  // namespace weft
