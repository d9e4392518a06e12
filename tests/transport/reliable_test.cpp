#include <weft/transport/requester.hpp>
#include <weft/transport/responder.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

ReliabilityConfig selective(Picoseconds reorder_window_ps) {
  return {1, kSecond, 7, true, reorder_window_ps};
}

std::unique_ptr<Requester> having_sent(const ReliabilityConfig& config, int packets) {
  auto requester = Requester::make(config);
  for (int i = 0; i < packets; ++i) requester->send(false, 0);
  return requester;
}

}  // namespace

TEST(Requester, AsksForAnAckEveryNthPacketAndAtTheEnd) {
  const ReliabilityConfig config{3};
  const auto requester = Requester::make(config);
  std::vector<bool> asks(7);
  for (std::size_t i = 0; i < asks.size(); ++i) asks[i] = requester->send(i == 6, 0).wants_ack;
  EXPECT_THAT(asks, ElementsAre(false, false, true, false, false, true, true));
}

TEST(Requester, FailsAfterItsRetriesWithoutProgress) {
  using Expiry = Requester::Expiry;
  for (const bool is_selective : {false, true}) {
    const ReliabilityConfig config{1, 1000, 2, is_selective};
    const auto requester = Requester::make(config);
    for (const Expiry expiry : {Expiry::kTimeout, Expiry::kTimeout, Expiry::kOutOfRetries}) {
      EXPECT_EQ(requester->next(), 0);
      requester->send(true, 50);
      EXPECT_EQ(requester->on_timer(1049), Expiry::kNone);
      EXPECT_EQ(requester->on_timer(1050), expiry);
    }
  }
}

TEST(GoBackN, GoesBackToWhatANakNames) {
  const ReliabilityConfig config;
  const auto requester = having_sent(config, 6);
  requester->on_nak({2, 3}, 0);
  EXPECT_EQ(requester->done(), 2);
  EXPECT_EQ(requester->next(), 2);
  EXPECT_TRUE(requester->send(false, 0).is_repeat);
  requester->on_nak({1, 2}, 0);  // a stale NAK
  EXPECT_EQ(requester->next(), 3);
}

TEST(GoBackN, AGapInAReadAsksForTheRestOnce) {
  const ReliabilityConfig config;
  const auto requester = Requester::make(config);
  requester->send_read_request(5, 0);
  EXPECT_TRUE(requester->on_read_response(0, 0));
  EXPECT_FALSE(requester->on_read_response(2, 0));
  EXPECT_EQ(requester->run_length(5), 4);
  requester->send_read_request(4, 0);
  EXPECT_FALSE(requester->on_read_response(3, 0));
  EXPECT_EQ(requester->next(), 5);
}

TEST(GoBackN, AnAcknowledgementThatPassesAnUnfinishedReadRepeatsItOnce) {
  const ReliabilityConfig config;
  const auto requester = having_sent(config, 1);
  requester->send_read_request(2, 0);
  requester->send(true, 0);
  requester->on_ack({1}, 0);  // of the packet before the read
  EXPECT_EQ(requester->next(), 4);
  requester->on_ack({4}, 0);
  EXPECT_EQ(requester->next(), 1);
  requester->send_read_request(2, 0);
  requester->on_ack({4}, 0);
  EXPECT_EQ(requester->next(), 3);
}

TEST(SelectiveRepeat, RepeatsOnlyAPacketThatStaysMissing) {
  const ReliabilityConfig config = selective(1000);
  const auto requester = having_sent(config, 100);
  for (std::uint32_t sequence = 2; sequence < 100; ++sequence)
    requester->on_ack({0, sequence}, 500);
  EXPECT_EQ(requester->next(), 100);
  EXPECT_EQ(requester->deadline(), 1500);
  requester->on_ack({1, 0}, 1499);  // late, not lost
  requester->on_timer(1500);
  EXPECT_EQ(requester->next(), 1);
  requester->send(false, 1500);
  EXPECT_EQ(requester->next(), 100);
  requester->on_ack({100, 1}, 1600);
  EXPECT_EQ(requester->done(), 100);
  EXPECT_EQ(requester->deadline(), kNever);
}

TEST(SelectiveRepeat, ARefusedPacketShowsThatAnEarlierOneIsLost) {
  const ReliabilityConfig config = selective(0);
  const auto requester = having_sent(config, 2);
  requester->on_nak({0, 1}, 100);
  EXPECT_EQ(requester->next(), 0);
}

TEST(SelectiveRepeat, ALateFirstCopyCondemnsNothing) {
  const ReliabilityConfig config = selective(0);
  const auto requester = having_sent(config, 10);
  requester->on_ack({0, 1, 0}, 100);
  requester->send(false, 100);
  requester->on_ack({2, 0, 0}, 200);
  EXPECT_EQ(requester->next(), 10);
}

TEST(SelectiveRepeat, AsksAgainForJustTheMissingResponses) {
  const ReliabilityConfig config = selective(0);
  const auto requester = Requester::make(config);
  requester->send_read_request(8, 0);
  for (const int index : {0, 3, 4}) EXPECT_TRUE(requester->on_read_response(index, 0));
  EXPECT_FALSE(requester->on_read_response(3, 0));
  EXPECT_EQ(requester->next(), 1);
  EXPECT_EQ(requester->run_length(8), 2);
}

TEST(Responder, ReportsEachGapOnceOrFillsItIn) {
  using Verdict = Responder::Verdict;
  const auto verdicts = [](const ReliabilityConfig& config) {
    Responder responder(config);
    std::vector<Verdict> all;
    for (const int index : {0, 2, 3, 0, 1, 3}) {
      if (all.emplace_back(responder.judge(index)) == Verdict::kNew) responder.accept(index);
    }
    return all;
  };
  EXPECT_THAT(verdicts({}), ElementsAre(Verdict::kNew, Verdict::kNewGap, Verdict::kKnownGap,
                                        Verdict::kDuplicate, Verdict::kNew, Verdict::kNewGap));
  EXPECT_THAT(verdicts(selective(0)),
              ElementsAre(Verdict::kNew, Verdict::kNew, Verdict::kNew, Verdict::kDuplicate,
                          Verdict::kNew, Verdict::kDuplicate));
}

TEST(Sequences, WrapAt24Bits) {
  constexpr std::int64_t kRange = 1 << 24;
  EXPECT_EQ(wrap_sequence(kRange + 5), 5);
  EXPECT_EQ(unwrap_sequence(5, kRange - 1), kRange + 5);
  EXPECT_EQ(unwrap_sequence(kRange - 2, 3 * kRange + 1), 3 * kRange - 2);
}

}  // namespace weft
