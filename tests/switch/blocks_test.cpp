#include <set>

#include <weft/base/random.hpp>
#include <weft/switch/crossbar.hpp>
#include <weft/switch/ecn_marker.hpp>
#include <weft/switch/pipeline.hpp>
#include <weft/switch/round_robin_arbiter.hpp>
#include <weft/switch/watchdog.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

Slot hold(PacketPool& pool, PortId ingress, PortId egress) {
  Descriptor held;
  held.packet.frame_bytes = 1000;
  held.ingress = ingress;
  held.egress = egress;
  const Slot slot = pool.add();
  pool[slot] = held;
  return slot;
}

std::vector<Islip::Request> all_pairs(PortId ports) {
  std::vector<Islip::Request> pairs;
  for (PortId input = 0; input < ports; ++input) {
    for (PortId output = 0; output < ports; ++output) pairs.push_back({input, output});
  }
  return pairs;
}

}  // namespace

TEST(EcnMarker, FollowsTheRedCurve) {
  EcnMarker marker({1000, 5000, 0.2}, 1);
  const auto share = [&](Bytes queue_bytes) {
    int marks = 0;
    for (int i = 0; i < 100'000; ++i) marks += marker.should_mark(queue_bytes) ? 1 : 0;
    return marks / 100'000.0;
  };
  EXPECT_EQ(share(1000), 0);
  EXPECT_NEAR(share(2000), 0.05, 0.004);
  EXPECT_NEAR(share(5000), 0.2, 0.006);
  EXPECT_EQ(share(5001), 1);
}

TEST(EcnMarker, FecnIsThinnedAndSparesSmallPacketsAndVictims) {
  EcnMarker marker({1000, 1000, 1, 3, 256}, 1);
  int marks = 0;
  for (int i = 0; i < 100'000; ++i) {
    marks += marker.should_mark(2000, 256) ? 1 : 0;
    ASSERT_FALSE(marker.should_mark(2000, 255) || marker.should_mark(2000, 256, true));
  }
  EXPECT_NEAR(marks, 25'000, 700);
}

TEST(Islip, OneIterationReachesAFullMatchAsItsPointersSpread) {
  Islip islip(8, 1, 1, 1);
  for (std::size_t slot = 1; slot <= 20; ++slot) {
    EXPECT_EQ(islip.match(all_pairs(8)).size(), std::min<std::size_t>(slot, 8));
  }
}

TEST(Islip, EnoughIterationsGiveAMaximalMatching) {
  Random random(1, "islip");
  Islip islip(8, 1, 8, 1);
  for (int round = 0; round < 1000; ++round) {
    std::vector<Islip::Request> requests;
    for (const Islip::Request pair : all_pairs(8)) {
      if (random.chance(0.3)) requests.push_back(pair);
    }
    std::set<PortId> inputs;
    std::set<PortId> outputs;
    for (const auto [input, output, lane, bytes] : islip.match(requests)) {
      ASSERT_TRUE(inputs.insert(input).second && outputs.insert(output).second);
    }
    for (const auto [input, output, lane, bytes] : requests)
      ASSERT_GT(inputs.count(input) + outputs.count(output), 0);
  }
}

TEST(Crossbar, OnlyAFifoHoldsAPacketBehindABlockedOne) {
  const LinkConfig link = LinkConfig::from(settings_of({{"fabric.protocol", "infiniband"}}));
  for (const bool has_voqs : {true, false}) {
    PacketPool pool;
    const CrossbarConfig config{has_voqs, 2, 16'384, 1, CrossbarConfig::from(Settings()).arbiter};
    Crossbar crossbar(config, link, std::vector(4, 100 * kGbps), pool);
    crossbar.enqueue(hold(pool, 0, 2), 0);
    EXPECT_EQ(crossbar.start_crossings(0).at(0).end_ps, 40'000);
    crossbar.enqueue(hold(pool, 1, 2), 1);
    crossbar.enqueue(hold(pool, 1, 3), 1);
    EXPECT_EQ(crossbar.start_crossings(1).size(), has_voqs ? 1 : 0);
  }
}

TEST(RoundRobinArbiter, EqualContendersWinEquallyOftenWhateverTheRhythm) {
  for (const int period : {1, 2, 3, 6}) {
    PacketPool pool;
    RoundRobinArbiter rotation(8);
    std::array<int, 3> wins{};
    for (int instant = 0; instant < 60 * period; ++instant) {
      for (PortId ingress = 0; ingress < 3; ++ingress) rotation.add(hold(pool, ingress, 7));
      bool has_room = instant % period == 0;
      rotation.serve(pool, [&](Slot slot) {
        wins.at(pool[slot].ingress) += has_room ? 1 : 0;
        return std::exchange(has_room, false);
      });
    }
    EXPECT_THAT(wins, ElementsAre(20, 20, 20));
  }
}

TEST(Watchdog, NeedsAnUnbrokenPauseAndRestoresAfterCalm) {
  using Verdict = Watchdog::Verdict;
  const WatchdogConfig config{100, 50};
  Watchdog watchdog;
  std::vector<Verdict> verdicts;
  for (const auto& [now, is_paused] : {std::pair{0, true},
                                       {99, false},
                                       {100, true},
                                       {199, true},
                                       {200, true},
                                       {900, true},
                                       {901, false},
                                       {950, false},
                                       {951, false}}) {
    verdicts.push_back(watchdog.judge(config, true, is_paused, now));
  }
  EXPECT_THAT(verdicts, ElementsAre(Verdict::kKeep, Verdict::kKeep, Verdict::kKeep, Verdict::kKeep,
                                    Verdict::kTrip, Verdict::kDiscard, Verdict::kDiscard,
                                    Verdict::kDiscard, Verdict::kKeep));
}

TEST(Pipeline, LookupsTakeTurnsAtThePacketRate) {
  PipelineConfig config;
  config.packets_per_cycle = 0.5;
  config.route_cycles = 10;
  Pipeline pipeline(config, std::vector(4, 100 * kGbps));
  for (PortId port = 0; port < 3; ++port) {
    EXPECT_EQ(pipeline.pass(port, 3, 100, 0, 8000, 8000), (8 + 2 * port + 10) * kNanosecond);
  }
}

TEST(Pipeline, APacketForAFasterPortIsStoredWhole) {
  PipelineConfig config;
  config.cut_through = true;
  Pipeline pipeline(config, {100 * kGbps, 100 * kGbps, 400 * kGbps});
  EXPECT_EQ(pipeline.intake_time(0, 1000, 0, 80'000), 5120);
  EXPECT_EQ(pipeline.pass(0, 1, 1000, 0, 80'000, 5120), 6000);
  EXPECT_EQ(pipeline.pass(1, 2, 1000, 0, 80'000, 5120), 80'000);
}

}  // namespace weft
