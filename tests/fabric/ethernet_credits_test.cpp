// Credit-based flow control on Ethernet.

#include <weft/fabric/fabric_plan.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

/// A full packet has 4,158 B, and so costs 33 credits of 128 B.
const std::string kCreditedLink = R"(
  fabric.hosts = 2
  link = { rate = "400Gbps", delay = "5us", flow_control = "credits" }
  switch.preset = "ideal"
  hca.congestion = "none"
  traffic.t = { pattern = "incast", transport = "uc", size = "64MiB" }
)";

}  // namespace

TEST(EthernetCredits, CarryTheirWindowOnceARoundTrip) {
  for (const auto& [setting, packets] : {std::pair{"link.credits.overhead=0B", 10},
                                         {"link.credits.overhead=67B", 9},  // 34 credits each
                                         {"switch.credits.block=4KiB", 5}}) {
    const auto result = run(
        kCreditedLink, {"switch.credits.lane_buffer=42240B", setting, "link.credits.spacing=64B"});
    // The round trip is two cable delays of 5 us and two packet times.
    EXPECT_NEAR(result["goodput_gbps"], packets * 4096 * 8 / (10'000 + 2 * 83.56), 0.1) << setting;
    EXPECT_EQ(result["drops.total"], 0);
    EXPECT_THAT(result.findings_of("bottleneck"), HasSubstr("switch.credits.lane_buffer"));
    EXPECT_THAT(result.findings_of("warning"),
                HasSubstr("switch.credits.lane_buffer: a link can fall below line rate"));
  }
}

TEST(EthernetCredits, AutoSustainsLineRateAtAnyRateAndLength) {
  for (const std::vector<std::string>& settings : std::vector<std::vector<std::string>>{
           {"link.rate=10Gbps", "link.length=1m"},
           {"link.rate=400Gbps", "link.length=10km", "link.retry=true"},
           {"link.rate=1600Gbps", "link.length=500m", "switch.preset=generic"},
           {"link.length=1km", "switch.preset=generic", "switch.architecture=input_voq"},
           {"link.length=2km", "link.mtu=256", "link.credits.spacing=256KiB"},
           {"link.length=1km", "hca.preset=connectx7", "switch.preset=tomahawk5"}}) {
    const auto result = run(kCreditedLink, settings);
    EXPECT_EQ(result["credits.stall_ns"] + result["drops.total"], 0) << settings[1];
    EXPECT_EQ(result.findings_of("warning"), "");
  }
}

TEST(EthernetCredits, UpdatesKeepTheirSpacing) {
  const auto result = run(kCreditedLink, {"link.credits.spacing=41780B"});  // ten packets
  EXPECT_NEAR(result.port("switch0", 1, "credit_updates_sent"), 16'384 / 10.0, 2);
}

TEST(EthernetCredits, TheSyncFrameGivesBackThoseOfLostPackets) {
  // The first four packets are lost, and with them all 4 x 33 credits.
  const std::string lossy = kCreditedLink + R"(
    fault.e = { kind = "link_errors", host = 1, loss = 0.99, duration = "1us" }
    fault.f = { kind = "link_errors", host = 1, loss = 0.99, duration = "1us" })";
  for (const double interval_ns : {256'000.0, 40'000.0}) {
    std::vector<std::string> settings{"switch.credits.lane_buffer=16896B", "traffic.t.size=20KiB"};
    if (interval_ns < 256'000) settings.emplace_back("link.credits.sync_interval=40us");
    const auto result = run(lossy, settings);
    EXPECT_EQ(result["drops.link_loss"], 4);
    EXPECT_EQ(result["credits.repaired"], 4 * 33);
    // After the interval, the 84 B sync frame is sent (1.68 ns) and an ordered set returns the
    // credits (0.16 ns). They cross the 5 us cable once each, and then the fifth packet is sent.
    EXPECT_NEAR(result["fct.max_ns"], interval_ns + 1.68 + 10'000 + 0.16 + 83.56, 0.01);
  }
}

TEST(EthernetCredits, AllComeBackOverLossyLinksAsTheCountersWrap) {
  // Each flow costs over 4,000,000 credits of 1 B. The run's audit checks that they all come back.
  for (int seed = 1; seed <= 8; ++seed) {
    const auto result =
        run(R"(
      fabric.hosts = 4
      link = { flow_control = "credits", loss = 0.02, credits.sync_interval = "10us" }
      switch.credits = { block = "1B", lane_buffer = "32KiB" }
      hca = { recovery = "selective", retries = 1000, ack_timeout = "100us", receive_buffer = "32KiB" }
      fault.down = { kind = "link_down", host = 1, start = "20us", duration = "30us" }
      traffic.t = { pattern = "incast", size = "4MiB", verify = true })",
            {fmt::format("seed={}", seed), seed % 2 == 0 ? "switch.forwarding=store_and_forward"
                                                         : "switch.flow_control.latency=50ns"});
    EXPECT_EQ(result["data.checked_bytes"], 3 << 22);
    EXPECT_EQ(result["drops.total"], result["drops.link_loss"] + result["drops.link_down"]);
    EXPECT_GT(result["credits.repaired"], 0);
  }
}

TEST(EthernetCredits, WarnIfTheCountersCannotCoverALink) {
  const FabricPlan plan(settings_of(
      {{"link.flow_control", "credits"}, {"fabric.topology", "direct"}, {"link.length", "200km"}}));
  ASSERT_EQ(plan.findings.size(), 1);
  EXPECT_EQ(plan.findings.front().where, "switch.credits.block");
  EXPECT_THAT(plan.findings.front().message, HasSubstr("has 524,288 credits"));
}

}  // namespace weft
