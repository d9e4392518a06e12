// Pre-emption. Every run has the link checker, which checks that no link exceeds its rate.

#include <weft/link/packet_progress.hpp>

#include "fabrics.hpp"

namespace weft::omni {
namespace {

constexpr double kLargeNs = kLargeBytes * kByteNs;
constexpr double kSmallNs = kSmallBytes * kByteNs;

const Write kLarge{"large", 0, 2, 10'240};

/// How much each of two writes delays the other. The switch's clock is so fast that waiting for its
/// edges adds no error.
struct Delays {
  Delays(const std::string& fabric, const Write& small, std::vector<std::string> keys = {},
         const Write& large = kLarge) {
    keys.emplace_back("switch.clock=1000GHz");
    for (const char* stage : {"parse", "egress"})
      keys.push_back(fmt::format("switch.pipeline.{}_cycles=50000", stage));
    const auto both = run(fabric + large.toml() + small.toml(), keys);
    large_ns = fct_ns(both, "large") - fct_ns(run(fabric + large.toml(), keys), "large");
    small_ns = fct_ns(both, "small") - fct_ns(run(fabric + small.toml(), keys), "small");
    preemptions = both["link.preemptions"];
  }

  double large_ns;
  double small_ns;
  double preemptions;
};

Write small_write(int source, int destination, int priority = 1, int count = 1) {
  return {"small", source, destination, 8, priority, 300.1, count};
}

}  // namespace

TEST(PacketProgress, HoldsThatOverlapCostTheirTimeOnce) {
  PacketProgress progress;
  progress.start(0, 1'000);
  EXPECT_TRUE(progress.hold(450, 600, 100));  // it would have reached that point at 400
  EXPECT_EQ(progress.tail_ps(), 1'050);
  EXPECT_EQ(progress.left_at(420), 600);
  EXPECT_EQ(progress.time_with(590), 460);
  EXPECT_TRUE(progress.hold(230, 800, 200));  // 30 of the later 50
  EXPECT_EQ(progress.tail_ps(), 1'050);
  EXPECT_FALSE(progress.hold(440, 600, 300));
  EXPECT_TRUE(progress.hold(520, 550, 500));
  EXPECT_EQ(progress.tail_ps(), 1'070);
}

TEST(Preemption, ASmallPacketWaitsForAFlitAndNotForThePacket) {
  const std::string small = small_write(1, 2).toml();
  const auto both = run(kStar + kLarge.toml() + small);
  EXPECT_EQ(both["link.preemptions"], 1);
  // The tolerance is one cycle, because the acknowledgement may miss an edge of the switch's clock.
  EXPECT_NEAR(fct_ns(both, "small"), fct_ns(run(kStar + small), "small"), 1.001);
}

TEST(Preemption, TheLargePacketIsLaterByWhatWasInsertedHoweverManyHopsTheyShare) {
  // The small write's source and destination, and the number of links that the two writes share.
  for (const auto& [source, destination, links] :
       {std::tuple(0, 1, 1), {0, 2, 4}, {0, 3, 3}, {1, 2, 3}, {1, 3, 2}, {3, 2, 1}}) {
    for (const char* forwarding : {"cut_through", "store_and_forward"}) {
      const bool is_stored = forwarding[0] == 's';
      if (is_stored && source != 0) continue;  // the two packets would not meet
      Write small = small_write(source, destination);
      small.start_ns += source == 3 ? 200 : 0;
      const Delays delays(kTwoLeaves, small, {fmt::format("switch.forwarding={}", forwarding)});
      EXPECT_NEAR(delays.large_ns, kSmallNs, 0.01) << source << destination << forwarding;
      EXPECT_EQ(delays.preemptions, is_stored ? 1 : links);
      EXPECT_LE(delays.small_ns, delays.preemptions * kFlitNs);
    }
  }
}

TEST(Preemption, InsertionsAtDifferentPlacesAddUp) {
  const std::string fabric = kTwoLeaves + Write{"other", 3, 2, 8, 1, 900}.toml();
  EXPECT_NEAR(Delays(fabric, small_write(0, 1)).large_ns, kSmallNs, 0.01);
}

TEST(Preemption, APacketThatIsStoredForAFasterLinkWaitsForItsRealTail) {
  EXPECT_NEAR(Delays(kTwoLeaves, small_write(0, 1), {"fabric.uplink_rate=200Gbps"}).large_ns,
              kSmallNs, 0.01);
}

TEST(Preemption, ASlowerLinkFillsTheGapFromItsStore) {
  EXPECT_NEAR(Delays(kTwoLeaves, small_write(0, 1), {"fabric.uplink_rate=50Gbps"}).large_ns, 0,
              0.01);
}

TEST(Preemption, EachCopyOfAMulticastIsLate) {
  const std::string toml =
      kTwoLeaves + "traffic.large = { pattern = 'multicast', senders = 1, size = 10240 }\n";
  for (const char* rate : {"100Gbps", "200Gbps"}) {
    const std::vector<std::string> keys{fmt::format("fabric.uplink_rate={}", rate)};
    const auto latency_ns = [&](const std::string& more) {
      return run(toml + more, keys)["traffic.large.latency.mean_ns"];
    };
    // A copy that is stored whole then waits for an edge of the clock.
    EXPECT_NEAR(latency_ns(small_write(0, 1, 1, 10).toml()) - latency_ns(""), 10 * kSmallNs, 2)
        << rate;
  }
}

TEST(Preemption, AnUnreliableWriteEndsWithItsRealTail) {
  Write large = kLarge;
  large.transport = "uc";
  EXPECT_NEAR(Delays(kStar, small_write(0, 1), {}, large).large_ns, kSmallNs, 0.01);
}

TEST(Preemption, WorksBehindAHostPathAndWithJitter) {
  for (const char* key : {"hca.preset=opa100", "hca.jitter=1ps"}) {
    const Write large{"large", 0, 2, 10 * 10'240};
    Write small = small_write(0, 1);
    small.start_ns = 5'000;
    const auto result = run(kStar + large.toml() + small.toml(), {key});
    EXPECT_EQ(result["link.preemptions"], 1) << key;
  }
}

TEST(Preemption, OtherwiseItWaitsForThePacket) {
  for (const auto& [priority, key] :
       std::vector<std::pair<int, std::string>>{{0, "seed=1"},
                                                {1, "link.preemption.policy=none"},
                                                {1, "link.preemption.ranks=[2, 1]"},
                                                {1, "link.preemption.ranks=[1, 1]"},
                                                {1, "link.preemption.ranks=[0, 1]"},
                                                {1, "link.preemption.small_packet=55"},
                                                {1, "link.preemption.limit=55"}}) {
    const Delays delays(kStar, small_write(0, 1, priority), {key});
    EXPECT_NEAR(delays.small_ns, kLargeNs - 300.1, 0.01) << key;
    EXPECT_EQ(delays.preemptions, 0) << key;
  }
}

/// On the link from switch 0 to switch 1, only the packet from switch 4 has crossed the dateline,
/// and so changed its lane.
TEST(Preemption, ADatelineMakesNoPacketMoreUrgent) {
  const auto preemptions = [](int large_source, int small_source, int priority) {
    return run(
        "fabric = { protocol = 'omni_path', topology = 'torus', dimensions = [5] }\n" +
        Write{"large", large_source, (large_source + 2) % 5, 10'240, 0, 0, 1, "uc"}.toml() +
        Write{"small", small_source, 1, 8, priority, 400, 1, "uc"}.toml())["link.preemptions"];
  };
  EXPECT_EQ(preemptions(0, 4, 0), 0);
  EXPECT_EQ(preemptions(0, 4, 2), 1);
  EXPECT_EQ(preemptions(4, 0, 2), 2);  // on the way to host 1 too
}

TEST(Preemption, OnlyALargePacketIsPreempted) {
  const std::string small = Write{"small", 0, 1, 8, 1, 100}.toml();
  EXPECT_EQ(run(kStar + small + Write{"large", 0, 2, 4'096 - 48}.toml())["link.preemptions"], 1);
  EXPECT_EQ(run(kStar + small + Write{"large", 0, 2, 4'096 - 56}.toml())["link.preemptions"], 0);
}

TEST(Preemption, StopsAtItsLimit) {
  constexpr int kFitting = 4'096 / kSmallBytes;
  const Delays delays(kStar, small_write(0, 1, 1, 100));
  EXPECT_EQ(delays.preemptions, kFitting);
  EXPECT_NEAR(delays.large_ns, kFitting * kSmallNs, 0.01);
}

TEST(Preemption, NoLinkCarriesMoreThanItsRate) {
  const auto result = run(kTwoLeaves + R"(
    traffic.large = { pattern = "incast", size = "100KiB" }
    traffic.small = { pattern = "incast", size = 100, priority = 1, start = "3us" })");
  EXPECT_GE(result["link.preemptions"], 3);
  const double busy_ns = (3 * (102'400 + 10 * 32 + 16) + 3 * 144) * kByteNs;
  EXPECT_NEAR(result.port("leaf0", 0, "busy_ns"), busy_ns, 0.01);
  EXPECT_GT(fct_ns(result, "large"), busy_ns);
}

TEST(Preemption, ExplainNamesIt) {
  const Workspace workspace;
  workspace.write("s.toml", kTwoLeaves + kLarge.toml() + small_write(0, 1, 1, 50).toml());
  const auto json = test::flatten_json(workspace.shell("weft explain s.toml --flow 0 --json").out);
  EXPECT_EQ(json.at("/causes/0/cause"), "queueing");
  EXPECT_THAT(json.at("/causes/0/where"), HasSubstr("host0"));
  EXPECT_NEAR(std::stod(json.at("/causes/0/ns")), 50 * kSmallNs, 1);
}

}  // namespace weft::omni
