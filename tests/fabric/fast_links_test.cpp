// The defaults of congestion control and flow control, which scale with the link's rate.

#include <weft/hca/hca_config.hpp>
#include <weft/switch/switch_config.hpp>

#include "support/testing.hpp"

namespace weft {

TEST(FastLinks, EachSchemeKeepsAnIncastsLinkBusyAndItsQueueShort) {
  for (const std::string scheme : {"dcqcn", "timely", "infiniband"}) {
    for (const int gbps : {200, 400, 800}) {
      for (const int senders : {2, 6}) {
        const auto result = run(fmt::format(
            R"(fabric = {{ protocol = "{}", hosts = {} }}
               link.rate = "{}G"
               hca.congestion = "{}"
               traffic.t = {{ pattern = "incast", size = {} }})",
            scheme == "infiniband" ? scheme : "roce", senders + 1, gbps, scheme,
            gbps * 150'000 / senders));
        SCOPED_TRACE(fmt::format("{} at {} with {}", scheme, gbps, senders));
        EXPECT_GT(result["goodput_gbps"], 0.75 * gbps);
        // Without congestion control, flow control would hold the senders back for most of the
        // time.
        EXPECT_LT(result.port("host1", 0, "wait_ns"), 0.1 * result["time.end_ns"]);
      }
    }
  }
}

TEST(FastLinks, AGivenValueOrANamedSetIsNeverScaled) {
  const auto floor_of = [](const Settings& settings, BitsPerSecond rate) {
    const auto control = HcaConfig::from(settings).congestion.make_control(rate);
    for (Picoseconds now = 0; now < kMillisecond; now += kMicrosecond)
      control->on_congestion_notice(now);
    return control->rate(kMillisecond);
  };
  EXPECT_EQ(floor_of({}, 25 * kGbps), 1e9);
  EXPECT_EQ(floor_of({}, 800 * kGbps), 8e9);
  EXPECT_EQ(floor_of(settings_of({{"hca.dcqcn.min_rate", "3Gbps"}}), 800 * kGbps), 3e9);
  EXPECT_EQ(floor_of(settings_of({{"hca.dcqcn.preset", "hpcc"}}), 800 * kGbps), 1e9);
  EXPECT_EQ(floor_of(settings_of({{"hca.dcqcn.preset", "connectx"}}), 800 * kGbps), 1e6);
}

TEST(FastLinks, ThePresetsObeyAPauseAsSlowlyAsSonicAllows) {
  const auto adapter = HcaConfig::from(settings_of({{"hca.preset", "connectx7"}}));
  const auto chip = SwitchConfig::from(settings_of({{"switch.preset", "tomahawk5"}}));
  for (const auto& [gbps, quanta] : {std::pair{100, 394}, {400, 905}, {800, 905}}) {
    EXPECT_EQ(adapter.link_end(gbps * kGbps).pause_response_ps, quanta * 512'000 / gbps);
    EXPECT_EQ(chip.link_end(gbps * kGbps).pause_response_ps, quanta * 512'000 / gbps);
  }
}

TEST(Pacing, AWaitShortensWhenTheRateRises) {
  // The queue drains slowly, so DCQCN cuts the senders to its minimum rate of 1 Mb/s. At that rate
  // one packet takes 33 ms. The flows must end in less than half of that.
  const auto result = run(R"(
    fabric.hosts = 9
    link.rate = "100G"
    hca.dcqcn.min_rate = "1Mbps"
    switch.ecn = { kmin = "4KiB", kmax = "8KiB" }
    traffic.t = { pattern = "incast", size = "2MB" })");
  EXPECT_LT(result["fct.max_ns"], 4178 * 8 * 1e3 / 2);
  EXPECT_THAT(result.findings_of("bottleneck"), HasSubstr("see hca.dcqcn.increase_period"));
}

TEST(Jitter, TakesHalfItsBoundAfterEachPacketAndSharesALossyQueue) {
  EXPECT_NEAR(run("fabric.topology = 'direct'\nhca.jitter = '100ns'\ntraffic.t = { pattern = "
                  "'incast', size = '40MB' }")["goodput_gbps"],
              4096 * 8 / (4178 * 8 / 400.0 + 50), 3);
  const auto result = run(R"(
    stop = "1ms"
    switch = { pfc.enabled = false, ecn.enabled = false, buffer.egress_limit = "100KB" }
    hca = { congestion = "none", recovery = "selective", ack_timeout = "30us", retries = 999, jitter = "8ns" }
    traffic.early = { pattern = "flows", flows = [{ src = 3, dst = 5, size = "1GB" }] }
    traffic.late = { pattern = "flows", flows = [{ src = 4, dst = 5, size = "1GB", start = "7ns" }] })");
  EXPECT_GT(result["traffic.early.goodput_gbps"], 100);
  EXPECT_GT(result["traffic.late.goodput_gbps"], 100);
}

}  // namespace weft
