#include <cmath>

#include <weft/base/random.hpp>
#include <weft/hca/detail/receive_buffer.hpp>
#include <weft/hca/dma_engine.hpp>
#include <weft/transport/detail/dcqcn.hpp>
#include <weft/transport/detail/receive_queue.hpp>
#include <weft/transport/detail/send_queue.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

constexpr double kG = 1.0 / 256;
constexpr Picoseconds kUs = kMicrosecond;

std::unique_ptr<CongestionControl> control_of(const Settings& settings) {
  return HcaConfig::from(settings).congestion.make_control(100 * kGbps);
}

Dcqcn dcqcn() {
  return {{kG, kUs, 4 * kUs, 300 * kUs, 1, 20'000'000, 200'000'000, kGbps}, 100 * kGbps};
}

}  // namespace

TEST(Dcqcn, CutsByHalfOfAlphaAtThePeriodsEnd) {
  Dcqcn control = dcqcn();
  control.on_congestion_notice(10 * kUs);
  EXPECT_EQ(control.rate(14 * kUs - 1), 100e9);
  EXPECT_NEAR(control.rate(14 * kUs), 100e9 * (1 - std::pow(1 - kG, 4) / 2), 1);
}

TEST(Dcqcn, RecoversHalfwayToATargetThatThenRises) {
  Dcqcn control = dcqcn();
  control.on_congestion_notice(0);
  const double first_cut = control.rate(4 * kUs);
  const double target = (first_cut + 100e9) / 2;
  EXPECT_EQ(control.rate(304 * kUs), target);
  // This CNP follows an increase, so the current rate becomes the target.
  control.on_congestion_notice(305 * kUs + 1);
  double rate = control.rate(308 * kUs);
  Picoseconds now = 308 * kUs;
  for (const double rise : {0.0, 20e6, 220e6, 420e6}) {
    rate = (rate + target + rise) / 2;
    EXPECT_NEAR(control.rate(now += 300 * kUs), rate, 1);
  }
  EXPECT_EQ(control.rate(10 * kSecond), 100e9);
}

TEST(Dcqcn, NeverCutsBelowItsFloor) {
  Dcqcn control = dcqcn();
  for (Picoseconds now = 0; now < 100 * kUs; now += kUs) control.on_congestion_notice(now);
  EXPECT_EQ(control.rate(100 * kUs), 1e9);
}

TEST(Timely, FollowsTheGradientBetweenItsBounds) {
  const auto control =
      control_of(settings_of({{"hca.congestion", "timely"}, {"hca.timely.alpha", "1"}}));
  Picoseconds now = 0;
  const auto rate_after = [&](Picoseconds rtt_us) {
    now += 2000 * kUs;
    control->on_ack(now - rtt_us * kUs, now);
    return control->rate(now);
  };
  EXPECT_EQ(rate_after(100), 100e9);
  EXPECT_NEAR(rate_after(105), 100e9 * (1 - 0.8 * 5 / 20), 1);
  EXPECT_NEAR(rate_after(104), 80.1e9, 1);
  EXPECT_NEAR(rate_after(1000), 80.1e9 * (1 - 0.8 * (1 - 0.5)), 1);
  // Below t_low the rate rises, even though the round-trip time is growing.
  for (int rise = 0; rise < 5; ++rise) rate_after(10 + rise);
  EXPECT_NEAR(rate_after(20), 80.1e9 * 0.6 + 5 * 0.1e9 + 0.5e9, 1);
}

TEST(InfinibandCongestion, BecnsClimbTheTableAndTheTimerComesDown) {
  const auto control = control_of(settings_of({{"fabric.protocol", "infiniband"},
                                               {"hca.congestion", "infiniband"},
                                               {"hca.infiniband.table", "[0, 16, 64, 192]"},
                                               {"hca.infiniband.ccti_increase", "2"},
                                               {"hca.infiniband.ccti_timer", "10us"}}));
  control->on_congestion_notice(kUs);
  EXPECT_EQ(control->rate(kUs), 50e9);
  control->on_congestion_notice(2 * kUs);
  EXPECT_EQ(control->rate(9 * kUs), 25e9);
  EXPECT_EQ(control->rate(20 * kUs), 80e9);
  EXPECT_EQ(control->rate(90 * kUs), 100e9);
}

TEST(SendQueue, CutsMessagesAndCompletesThemInOrder) {
  const Framing framing{Protocol::kRoce, 1000};
  const ReliabilityConfig config;
  PayloadPool payloads;
  SendQueue queue(framing, config, ServiceType::kReliable, payloads);
  queue.append({7, Operation::kWrite, 2500}, {});
  queue.append({8, Operation::kRead, 2500}, {});
  queue.append({9, Operation::kSend, 100}, {});
  std::vector<std::pair<int, int>> packets;
  while (queue.has_packet()) {
    const Packet packet = queue.emit(0).packet;
    packets.emplace_back(packet.sequence, packet.frame_bytes);
  }
  EXPECT_EQ(packets, (decltype(packets){{0, 1078}, {1, 1062}, {2, 562}, {3, 78}, {6, 162}}));

  Packet ack = framing.bare_packet(Opcode::kAck);
  ack.sequence = 6;
  queue.on_response(ack, 0);
  ASSERT_TRUE(queue.has_completed());
  EXPECT_EQ(queue.pop().work.id, 7);
  EXPECT_FALSE(queue.has_completed());  // the send waits for the read's data
}

TEST(ReceiveQueue, AnUnreliableConnectionLosesOnlyTheBrokenMessage) {
  const Framing framing{Protocol::kRoce, 1000};
  const ReliabilityConfig config;
  PayloadPool payloads;
  SendQueue sends(framing, config, ServiceType::kUnreliable, payloads);
  ReceiveQueue receives(framing, config, ServiceType::kUnreliable, payloads, 10);
  for (RequestId id = 0; id < 2; ++id) sends.append({id, Operation::kSend, 3000}, {});
  std::vector<bool> accepted;
  for (int i = 0; sends.has_packet(); ++i) {
    const Packet packet = sends.emit(0).packet;
    if (i != 1) accepted.push_back(receives.receive(packet).is_accepted);
  }
  EXPECT_THAT(accepted, ElementsAre(true, false, true, true, true));
  EXPECT_EQ(receives.finish_next()->completion.id, 1);
}

TEST(ReceiveBuffer, PausesAboveItsSizeAndResumesAtHalf) {
  using Outcome = ReceiveBuffer::Admission;
  ReceiveBuffer buffer(400, 200, lane_bit(3));
  EXPECT_EQ(buffer.admit(0, 401), Outcome::kDropped);
  EXPECT_EQ(buffer.admit(3, 400), Outcome::kAdmitted);
  EXPECT_EQ(buffer.admit(3, 100), Outcome::kStartsPause);
  EXPECT_EQ(buffer.admit(3, 101), Outcome::kDropped);
  EXPECT_FALSE(buffer.release(3, 299));
  EXPECT_TRUE(buffer.release(3, 1));
}

TEST(Dcqcn, TheByteCounterRaisesTheRateWithoutTheTimer) {
  Dcqcn control({kG, kUs, 4 * kUs, 300 * kUs, 1, 20'000'000, 200'000'000, kGbps, 10'000},
                100 * kGbps);
  control.on_congestion_notice(0);
  const double cut = control.rate(4 * kUs);
  control.on_packet_sent(9'999, 5 * kUs);
  EXPECT_EQ(control.rate(5 * kUs), cut);
  control.on_packet_sent(1, 6 * kUs);
  EXPECT_EQ(control.rate(6 * kUs), (cut + 100e9) / 2);
}

TEST(ContextCache, HitsAsAPlainListOfTheLastUsedDoes) {
  Random random(1, "contexts");
  for (const std::size_t entries : {1, 2, 3, 5}) {
    ContextCache cache(static_cast<std::int64_t>(entries));
    std::vector<ContextId> oldest_first;
    for (int step = 0; step < 5000; ++step) {
      const ContextId context = random.below(random.chance(0.7) ? 2 : 7);
      const auto place = std::find(oldest_first.begin(), oldest_first.end(), context);
      const bool is_held = place != oldest_first.end();
      if (is_held) oldest_first.erase(place);
      if (random.chance(0.05)) {
        cache.evict(context);
        continue;
      }
      ASSERT_EQ(cache.touch(context), is_held);
      if (oldest_first.size() == entries) oldest_first.erase(oldest_first.begin());
      oldest_first.push_back(context);
    }
  }
}

}  // namespace weft
