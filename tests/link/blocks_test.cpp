#include <algorithm>
#include <set>

#include <weft/base/random.hpp>
#include <weft/link/credit_manager.hpp>
#include <weft/link/link_config.hpp>
#include <weft/link/pfc.hpp>
#include <weft/link/serializer.hpp>
#include <weft/link/weighted_scheduler.hpp>
#include <weft/sim/calendar_queue.hpp>
#include <weft/sim/window_queue.hpp>

#include "support/testing.hpp"

namespace weft {

TEST(Framing, HasTheStandardsHeaders) {
  const Framing roce{Protocol::kRoce};
  EXPECT_EQ(roce.frame_bytes(Opcode::kWrite, 4096) + roce.gap_bytes(), 4096 + 82);
  EXPECT_EQ(roce.frame_bytes(Opcode::kWriteFirst, 1), 62 + 16 + 4);
  EXPECT_EQ(roce.frame_bytes(Opcode::kAck), 66);
  const Framing infiniband{Protocol::kInfiniband};
  EXPECT_EQ(infiniband.frame_bytes(Opcode::kWrite, 4096) + infiniband.gap_bytes(), 4122);
  EXPECT_EQ(infiniband.wire_bytes({0, 1, 10'000}), 10'000 + 3 * 26 + 16);
}

TEST(Framing, AnOverheadReplacesAllOtherBytes) {
  const Framing framing{Protocol::kRoce, 1000, 48};
  EXPECT_EQ(framing.wire_bytes({0, 1, 2001}), 2001 + 3 * 48);
  EXPECT_EQ(framing.frame_bytes(Opcode::kAck), 48);
}

TEST(Cable, AHundredMetresHold101010BytesARoundTripAt800G) {
  const Cable cable = Cable::from(settings_of({{"link.length", "100m"}, {"link.rate", "XDR"}}));
  EXPECT_EQ(scale(2 * cable.delay_ps, cable.rate, 8 * kSecond), 101'010);
}

TEST(Serializer, AccumulatesNoRoundingError) {
  Serializer wire(3 * kGbps);  // 2,666 2/3 ps per byte
  for (int i = 0; i < 3'000'000; ++i) wire.send(1, wire.free_at());
  EXPECT_EQ(wire.free_at(), 8 * kMillisecond);
}

TEST(Credits, AreConservedThroughManyWraps) {
  CreditSender sender(1024);
  CreditReceiver receiver(1024);
  for (int round = 0; round < 100; ++round) {
    int packets = 0;
    for (; sender.available() >= 65; ++packets) {
      sender.send(65);
      ASSERT_TRUE(receiver.receive(65));
    }
    ASSERT_EQ(packets, 15);
    EXPECT_FALSE(receiver.update_pending());
    receiver.release(15 * 65);
    EXPECT_TRUE(receiver.update_pending());
    sender.set_limit(receiver.advertise());
  }
  EXPECT_EQ(sender.blocks_sent(), 100 * 15 * 65 % 4096);
}

TEST(Credits, NoMoreThan2048AreOfferedAtOnce) {
  CreditSender sender(10'000);
  CreditReceiver receiver(10'000);
  EXPECT_EQ(sender.available(), 2048);
  sender.send(2048);
  receiver.receive(2048);
  sender.set_limit(receiver.advertise());
  EXPECT_EQ(sender.available(), 2048);
}

TEST(Credits, TheSendersTotalRepairsALostPacket) {
  CreditSender sender(100);
  CreditReceiver receiver(100);
  sender.send(65);
  sender.set_limit(receiver.advertise());
  EXPECT_EQ(sender.available(), 35);
  receiver.synchronise(sender.blocks_sent());
  sender.set_limit(receiver.advertise());
  EXPECT_EQ(sender.available(), 100);
}

TEST(Pfc, APauseIsRefreshedUntilItIsWithdrawn) {
  PauseGenerator generator(1000, 500);
  ASSERT_TRUE(generator.has_frame(lane_bit(3), 0));
  EXPECT_EQ(generator.take_frame(lane_bit(3), 0).quanta[3], 1000);
  EXPECT_FALSE(generator.has_frame(lane_bit(3), 499));
  EXPECT_TRUE(generator.has_frame(lane_bit(3), 500));
  const PauseFrame frame = generator.take_frame(lane_bit(4), 500);
  EXPECT_EQ(frame.enabled, lane_bit(3) | lane_bit(4));
  EXPECT_THAT(frame.quanta, ElementsAre(0, 0, 0, 0, 1000, 0, 0, 0));
}

TEST(Pfc, AQuantumIs512BitTimesAndZeroResumes) {
  PauseTimer timer(100 * kGbps);
  timer.load(3, 10, 1000);
  timer.load(5, 65'535, 1000);
  EXPECT_EQ(timer.next_expiry(1000), 1000 + 51'200);
  EXPECT_EQ(timer.paused(1000 + 51'199), lane_bit(3) | lane_bit(5));
  EXPECT_EQ(timer.paused(1000 + 51'200), lane_bit(5));
  timer.load(5, 0, 60'000);
  EXPECT_EQ(timer.paused(60'000), 0);
}

/// The bytes that each lane sends when every lane in `frame_bytes` always has a frame ready.
std::map<Lane, double> shares(const Settings& settings, const std::map<Lane, Bytes>& frame_bytes) {
  const QosConfig config = QosConfig::from(settings);
  const auto scheduler = WeightedScheduler::make(config);
  LaneMask ready = 0;
  for (const auto& entry : frame_bytes) ready |= lane_bit(entry.first);
  std::map<Lane, double> sent;
  for (int packet = 0; packet < 36'000; ++packet) {
    const Lane lane = scheduler->pick_lane(ready);
    EXPECT_EQ(scheduler->pick_lane(ready), lane);
    scheduler->charge(frame_bytes.at(lane));
    sent[lane] += static_cast<double>(frame_bytes.at(lane));
  }
  return sent;
}

TEST(VirtualLaneArbiter, TheHighLimitSetsTheLowTablesTurn) {
  const auto sent = [](const char* limit) {
    return shares(settings_of({{"fabric.protocol", "infiniband"}, {"link.qos.high_limit", limit}}),
                  {{0, 1024}, {1, 1024}});
  };
  EXPECT_EQ(sent("0")[0], sent("0")[1]);
  EXPECT_EQ(sent("2")[0], 8 * sent("2")[1]);
  EXPECT_EQ(sent("255")[1], 0);
}

TEST(VirtualLaneArbiter, APacketMayOverdrawItsWeight) {
  auto sent =
      shares(settings_of({{"fabric.protocol", "infiniband"}, {"link.qos.low", "1:1,2:17,3:0"}}),
             {{1, 1024}, {2, 1024}, {3, 1024}});
  EXPECT_EQ(sent[2], 2 * sent[1]);
  EXPECT_EQ(sent[3], 0);
}

TEST(EthernetScheduler, SharesBytesByWeightWhateverThePacketSizes) {
  auto sent =
      shares(settings_of({{"link.qos.weights", "[1,1,1,3,1,1,1,1]"}}), {{0, 4158}, {3, 300}});
  EXPECT_NEAR(sent[3] / sent[0], 3, 0.01);
}

TEST(EthernetScheduler, TheHighestStrictPriorityTakesAll) {
  EXPECT_THAT(shares({}, {{3, 100}, {6, 100}, {7, 100}}), ElementsAre(testing::Key(7)));
}

TEST(CalendarQueue, AgreesWithASortedSetOverAllHorizons) {
  Random random(1, "events");
  CalendarQueue queue;
  std::multiset<Event> reference;
  Picoseconds now = 0;
  for (int step = 0; step < 200'000; ++step) {
    if (random.chance(step % 20'000 < 10'000 ? 0.6 : 0.4) || reference.empty()) {
      const auto delay =
          static_cast<Picoseconds>(random.below(std::uint64_t{1} << random.below(30)));
      const Event event(now + delay, static_cast<ActorId>(random.below(4)), 0,
                        static_cast<unsigned>(random.below(3)), 0);
      queue.push(event);
      reference.insert(event);
      continue;
    }
    queue.sort_ahead(now);
    now = reference.begin()->time();
    ASSERT_EQ(queue.next_time(), now);
    ASSERT_EQ(queue.peek(now), nullptr);
    const Event* event = queue.peek(now + 1);
    ASSERT_TRUE(event != nullptr && !(*reference.begin() < *event));
    queue.pop(event);
    reference.erase(reference.begin());
  }
}

TEST(WindowQueue, GivesEachInstantsEventsInOrderAsMoreAreAdded) {
  Random random(1, "agenda");
  WindowQueue agenda;
  for (const Picoseconds span_ps : {Picoseconds{1}, Picoseconds{2049}, kMicrosecond, kSecond}) {
    const Picoseconds end_ps = 777 + span_ps;
    agenda.open(777, end_ps);
    std::multiset<Event> reference;
    const auto add_from = [&](Picoseconds now) {
      const std::uint64_t reach = random.chance(0.5) ? 4 : static_cast<std::uint64_t>(span_ps);
      const Event event(std::min(end_ps - 1, now + static_cast<Picoseconds>(random.below(reach))),
                        0, static_cast<PortId>(random.below(8)), 0, 0);
      agenda.push(event);
      reference.insert(event);
    };
    for (int i = 0; i < 3000; ++i) add_from(777);
    while (!agenda.empty()) {
      const EventSpan instant = agenda.pop_instant();
      const std::vector<Event> batch(instant.begin(), instant.end());
      for (const Event& event : batch) {
        ASSERT_FALSE(*reference.begin() < event);
        reference.erase(reference.begin());
      }
      ASSERT_EQ(batch.front().time(), batch.back().time());
      ASSERT_TRUE(reference.empty() || reference.begin()->time() > batch.back().time());
      if (random.chance(0.7)) add_from(batch.back().time());
    }
    EXPECT_TRUE(reference.empty());
  }
}

}  // namespace weft
