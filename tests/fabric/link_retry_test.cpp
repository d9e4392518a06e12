// Link-level retry. Every run has the link checker, which checks the sequence numbers and the
// limits of the replay buffer.

#include <cmath>

#include <weft/base/random.hpp>
#include <weft/fabric/fabric_plan.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

/// A packet is 4,178 B on the wire, which take 83.56 ns at 400 Gb/s.
constexpr double kRetryPacketNs = 83.56;
constexpr double kRetryLineGbps = 400 * 4096 / 4178.0;

/// The transport is unreliable, so only the link can recover from a loss.
const std::string kRetriedLink = R"(
  fabric.topology = "direct"
  link = { rate = "400Gbps", delay = "1us", flow_control = "none", retry = true }
  hca.congestion = "none"
  traffic.t = { pattern = "flows", transport = "uc", flows = [{ src = 1, dst = 0, size = "64MiB" }] }
)";

std::string retried_flow_of(const std::string& size) {
  return fmt::format("traffic.t.flows=[{{ src = 1, dst = 0, size = '{}' }}]", size);
}

/// How many packets start before the NACK for a corrupted packet returns, including that packet.
double packets_per_replay(double delay_ns) {
  return std::ceil((kRetryPacketNs + 2 * delay_ns + 0.16) / kRetryPacketNs);
}

double packets_taken(const test::Run& result) { return result.port("host0", 0, "PortRcvPkts"); }

}  // namespace

TEST(LinkRetry, LosesNothingAndGivesTheGoodputOfItsRoundTrip) {
  constexpr double kLoss = 0.001;
  constexpr double kPackets = 524'288;
  for (const double delay_ns : {25.0, 1'000.0, 10'000.0}) {
    const auto result = run(kRetriedLink, {retried_flow_of("2GiB"), "link.loss=0.001",
                                           fmt::format("link.delay={}ns", delay_ns)});
    EXPECT_EQ(result["drops.total"], 0);
    EXPECT_EQ(packets_taken(result), kPackets);
    const double replays = kPackets * packets_per_replay(delay_ns) * kLoss / (1 - kLoss);
    // About 525 packets are corrupted, with a standard deviation of 23. The tolerance is three
    // times that.
    EXPECT_NEAR(result["link.replays"], replays, 0.14 * replays) << delay_ns;
    EXPECT_NEAR(result["link.replays"] / result["link.nacks"], packets_per_replay(delay_ns),
                0.02 * packets_per_replay(delay_ns));
    EXPECT_NEAR(result["goodput_gbps"], kRetryLineGbps * kPackets / (kPackets + replays),
                kRetryLineGbps * (0.14 * replays / kPackets + 0.0005));
  }
}

TEST(LinkRetry, ReplaysThatTakeMuchOfALinkAreInTheBottleneck) {
  // 1% of the packets are corrupted and each costs 25 replays, so replays take a fifth of the link.
  EXPECT_THAT(run(kRetriedLink, {"link.loss=0.01"}).findings_of("bottleneck"),
              HasSubstr("link-level retry, which sent packets again"));
}

TEST(LinkRetry, AutoSustainsLineRateAtAnyRateLengthAndSize) {
  for (const auto& [gbps, length, mtu, size] :
       std::vector<std::tuple<double, std::string, int, std::string>>{{1, "0m", 4096, "4MiB"},
                                                                      {1600, "3m", 4096, "16MiB"},
                                                                      {800, "20km", 4096, "128MiB"},
                                                                      {400, "300m", 4, "256KiB"}}) {
    const auto result = run(kRetriedLink + fmt::format("traffic.back = {{ pattern = 'flows', "
                                                       "transport = 'uc', flows = [{{ src = 0, "
                                                       "dst = 1, size = '{}' }}] }}",
                                                       size),
                            {retried_flow_of(size), fmt::format("link.rate={}Gbps", gbps),
                             "link.length=" + length, fmt::format("link.mtu={}", mtu)});
    EXPECT_EQ(result["link.replay_stall_ns"] + result["link.replays"], 0) << gbps;
    // Only the link's own acknowledgements slow the flow. They take at most 8 B in every 2,048.
    EXPECT_LT(result["slowdown.p99"], 1 + 8 / 2040.0 + 0.001) << gbps;
    EXPECT_EQ(result.findings_of("warning"), "");
  }
}

TEST(LinkRetry, ASmallBufferCarriesItsPacketsOnceARoundTrip) {
  for (const std::string limit : {"link.replay.buffer=41740B", "link.replay.frames=10"}) {
    const auto result = run(kRetriedLink, {limit});
    EXPECT_NEAR(result["goodput_gbps"], 10 * 4096 * 8 / (2000 + kRetryPacketNs + 0.16), 0.2);
    EXPECT_EQ(result["link.replay_peak_bytes"], 9 * 4158 + 4174);
    const std::string key = limit.substr(0, limit.find('='));
    EXPECT_THAT(result.findings_of("bottleneck"),
                AllOf(HasSubstr("replay buffer"), HasSubstr(key)));
    EXPECT_THAT(result.findings_of("warning"),
                HasSubstr(key + ": a link can fall below line rate"));
  }
}

TEST(LinkRetry, AcknowledgesNoMoreOftenThanItsSpacing) {
  // Host 0 sends only acknowledgements, each an ordered set of 0.16 ns. The spacing allows one for
  // every 10 of the 16,384 packets.
  const auto result = run(kRetriedLink, {"link.replay.ack_spacing=41780B"});
  EXPECT_NEAR(result.port("host0", 0, "busy_ns") / 0.16, 16'384 / 10.0, 2);
}

TEST(LinkRetry, TheTimerMendsAReplayThatIsCorruptedToo) {
  // Everything sent in the first 3 us is corrupted: the packet, and then its NACK.
  const auto result =
      run(kRetriedLink +
              R"(fault.e = { kind = "link_errors", host = 0, loss = 0.99, duration = "3us" })",
          {retried_flow_of("4KiB"), "link.replay.timeout=5us"});
  EXPECT_EQ(result["link.nacks"], 1);
  EXPECT_EQ(result["link.replay_timeouts"], 1);
  EXPECT_EQ(result["link.replays"], 1);
  EXPECT_NEAR(result["latency.mean_ns"], 5000 + 1000 + 83.88, 0.01);
}

TEST(LinkRetry, FlushesAfterTooManyReplaysOrTooOldAFrame) {
  const std::string hopeless = kRetriedLink + R"(
    fault.e = { kind = "link_errors", host = 0, loss = 0.99, duration = "1ms" }
    fault.f = { kind = "link_errors", host = 0, loss = 0.99, duration = "1ms" })";
  for (const auto& [limit, replays] : {std::pair{"link.replay.max_replays=3", 3},
                                       {"link.replay.max_replays=0", 0},
                                       {"link.replay.max_age=12us", 2}}) {
    const auto result = run(hopeless, {retried_flow_of("16KiB"), "link.replay.timeout=5us", limit});
    EXPECT_EQ(result["link.replays"], 4 * replays) << limit;
    EXPECT_EQ(result["link.replay_flushes"], 1);
    EXPECT_EQ(result["drops.replay_flush"], 4);
    EXPECT_EQ(result["drops.total"], 4);
  }
}

TEST(LinkRetry, AFlushDropsOnlyWhatNeverArrived) {
  // The link fails permanently after both packets have left, and before they are acknowledged.
  const auto result =
      run(kRetriedLink + R"(fault.d = { kind = "link_down", host = 0, start = "0.5us" })",
          {retried_flow_of("8KiB")});
  EXPECT_EQ(result["link.replay_flushes"], 1);
  EXPECT_EQ(result["drops.total"], 0);
  EXPECT_EQ(packets_taken(result), 2);
}

TEST(LinkRetry, NumbersAndCreditsWrap) {
  // 1,310,720 packets of one credit each are enough to wrap both 20-bit counters.
  const auto result = run(kRetriedLink, {retried_flow_of("5MiB"), "link.mtu=4", "link.delay=20ns",
                                         "link.loss=0.001", "link.flow_control=credits"});
  EXPECT_EQ(packets_taken(result), 1'310'720);
  EXPECT_EQ(result["drops.total"] + result["credits.repaired"], 0);
}

TEST(LinkRetry, KeepsAnIncastLosslessUnderEachFlowControl) {
  const std::string incast = R"(
    fabric.hosts = 9
    link = { length = "100m", loss = 0.001, retry = true }
    switch.ecn.enabled = false
    hca.congestion = "none"
    traffic.t = { pattern = "incast", size = "32MiB", verify = true })";
  const auto credits = run(incast, {"link.flow_control=credits"});
  const auto pfc = run(incast, {"switch.buffer.ingress_limit=32KiB", "switch.pfc.xon_offset=4KiB"});
  for (const test::Run* result : {&credits, &pfc}) {
    EXPECT_EQ((*result)["drops.total"] + (*result)["retransmits.packets"], 0);
    EXPECT_EQ((*result)["data.checked_bytes"], 8 << 25);
    EXPECT_GT((*result)["link.replays"], 0);
  }
}

TEST(LinkRetry, AutoHeadroomCoversACorruptedPauseOnlyIfItIsSentAgain) {
  // The smallest frames fill the headroom, and one pause frame in a hundred is corrupted.
  const std::string paused = R"(
    fabric.hosts = 2
    link = { length = "20m", mtu = 4, retry = true, replay.max_replays = 20 }
    switch = { buffer.ingress_limit = "8KiB", pfc.xon_offset = "1KiB", ecn.enabled = false }
    hca.congestion = "none"
    override.slow = { match = "host0", link.rate = "50Gbps" }
    override.lossy = { match = "host1", link.loss = 0.005 }
    traffic.t = { pattern = "incast", transport = "uc", size = "1MiB" })";
  const auto covered = run(paused);
  EXPECT_GT(covered["link.repeated_pauses"], 0);
  EXPECT_EQ(covered["drops.total"], 0);
  const auto exposed = run(paused, {"link.replay.covers_pauses=false"});
  EXPECT_GT(exposed["drops.headroom"], 0);
  EXPECT_THAT(exposed.findings_of("warning"), HasSubstr("a lossless priority can drop"));
}

TEST(LinkRetry, CannotMendWhatAnEarlierLinkCorrupted) {
  // The switch cuts through from a link with no retry to one that has it.
  for (const char* second_loss : {"override.out.link.loss=0", "override.out.link.loss=0.05"}) {
    const auto result = run(R"(
      fabric.hosts = 2
      link.flow_control = "none"
      hca.congestion = "none"
      override.in = { match = "host1", link.loss = 0.05 }
      override.out = { match = "host0", link = { retry = true, replay.max_replays = 20 } }
      traffic.t = { pattern = "incast", transport = "uc", size = "8MiB" })",
                            {second_loss});
    const double corrupted = result.port("switch0", 1, "PortRcvErrors");
    EXPECT_NEAR(corrupted, 0.05 * 2048, 35);
    EXPECT_EQ(result["drops.link_loss"], corrupted);
    EXPECT_EQ(packets_taken(result), 2048 - corrupted);
  }
}

TEST(LinkRetry, ItsTimerFollowsADegradedLink) {
  const auto result =
      run(kRetriedLink + R"(fault.d = { kind = "link_degrade", host = 0, rate = "1Gbps" })",
          {retried_flow_of("1MiB")});
  EXPECT_EQ(result["link.replays"], 0);
  EXPECT_NEAR(result["goodput_gbps"], kRetryLineGbps / 400, 0.001);
}

TEST(LinkRetry, ALongTimerIsNoStall) {
  const auto result = run(R"(
    fabric.hosts = 2
    link.loss = 0.1
    link.retry = true
    link.flow_control = "none"
    link.replay = { frames = 2, timeout = "50ms", max_replays = 50 }
    traffic.t = { pattern = "incast", transport = "uc", size = "1MiB" })");
  EXPECT_GT(result["link.replay_timeouts"], 0);
  EXPECT_EQ(packets_taken(result), 256);
}

// In each run, the audit also checks that packets are conserved and that every credit comes back.
TEST(LinkRetry, DeliversEveryByteThroughLossFlushesAndOutages) {
  double flushed = 0;
  double repaired = 0;
  for (std::uint64_t seed = 1; seed <= 30; ++seed) {
    Random random(seed, "link retry");
    const auto one_of = [&](const std::vector<std::string>& values) {
      return values[random.below(values.size())];
    };
    const std::vector<std::string> settings{
        fmt::format("seed={}", seed),
        "link.flow_control=" + one_of({"none", "pfc", "credits", "credits"}),
        "link.loss=" + one_of({"0.001", "0.03", "0.15"}),
        "link.length=" + one_of({"0m", "10m", "200m"}),
        "link.replay.buffer=" + one_of({"auto", "2KiB", "9KiB"}),
        "link.replay.frames=" + one_of({"auto", "auto", "3"}),
        "link.replay.max_replays=" + one_of({"0", "1", "3"}),
        "link.replay.max_age=" + one_of({"none", "none", "6us"}),
        "fault.down.duration=" + one_of({"10ns", "1us", "100us"})};
    SCOPED_TRACE(testing::PrintToString(settings));
    const auto result = run(R"(
      fabric = { topology = "leaf_spine", leaves = 2, spines = 2, hosts_per_leaf = 2 }
      link = { mtu = 1024, retry = true }
      hca = { recovery = "selective", retries = 1000, ack_timeout = "300us" }
      fault.down = { kind = "link_down", link = ["leaf0", "spine0"], start = "3us" }
      fault.slow = { kind = "link_degrade", host = 1, start = "2us", duration = "9us" }
      traffic.t = { pattern = "shift", offset = 2, size = "256KiB", verify = true })",
                            settings);
    EXPECT_EQ(result["data.checked_bytes"], 4 << 18);
    EXPECT_EQ(result["drops.link_loss"] + result["drops.overrun"], 0);
    flushed += result["drops.replay_flush"];
    repaired += result["credits.repaired"];
  }
  EXPECT_GT(flushed, 0);
  EXPECT_GT(repaired, 0);
}

TEST(LinkRetry, RefusesWhatCannotWork) {
  const auto refusal = [](const char* key, const char* value) {
    return error_of([&] { FabricPlan(settings_of({{"link.retry", "true"}, {key, value}})); });
  };
  EXPECT_THAT(refusal("fabric.protocol", "infiniband"), HasSubstr("not InfiniBand's"));
  EXPECT_THAT(refusal("link.replay.buffer", "4KiB"), HasSubstr("use at least 4174B"));
  EXPECT_THAT(error_of([] {
                settings_of({{"link.replay.buffer", "1MiB"}}).check_effects();
              }),
              HasSubstr("no effect while link.retry is false"));
}

}  // namespace weft
