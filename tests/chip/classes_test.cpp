#include "chip/chip.hpp"

namespace weft {
namespace {

/// The rate of frame bytes on a saturated 100 Gb/s port. Each frame has 20 B of preamble and gap.
constexpr double kPortGbps = 100 * kFrameBytes / (kFrameBytes + 20);

/// Host n + 1 sends priority n to host 0. Returns the rates at which the frames get through.
std::vector<double> shares_of(int priorities, Keys keys) {
  keys = and_keys(keys, {"switch.pfc.priorities=[0, 1, 2, 3]", "switch.buffer.ingress_limit=64KB",
                         "warmup=200us"});
  for (int priority = 0; priority < priorities; ++priority)
    keys.push_back(streams(fmt::format("p{}", priority), {{priority + 1, 0}},
                           fmt::format("priority = {}", priority)));
  const auto result = run(kBareSwitch, keys);
  std::vector<double> rates;
  rates.reserve(priorities);
  for (int priority = 0; priority < priorities; ++priority)
    rates.push_back(result[fmt::format("traffic.p{}.goodput_gbps", priority)] * kFrameBytes / 4096);
  return rates;
}

auto near_gbps(double gbps) { return testing::DoubleNear(gbps, 0.15); }

}  // namespace

TEST(Classes, APortsTableWinsOverItsPrioritysAndThatOverTheSwitchs) {
  const auto result =
      run(kLossySwitch, {"switch.buffer.egress_limit=100KB", "switch.class.1.egress_limit=200KB",
                         "switch.class.a={ ports = [2], priorities = [1], egress_limit = '300KB' }",
                         stopped("0, 1, 2"), streams("a", {{4, 0}}, "priority = 0"),
                         streams("b", {{5, 1}, {6, 2}}, "priority = 1")});
  for (const int port : {0, 1, 2})
    EXPECT_NEAR(peak_queue(result, port), 1e5 * (port + 1), kPacketMemoryBytes);
}

TEST(Classes, EachHasItsOwnMarkingCurve) {
  const auto result = run(
      kBareSwitch,
      {"switch.ecn={ enabled = true, kmin = '1MB', kmax = '1MB' }", "switch.pfc.enabled=false",
       "switch.buffer.egress_limit=500KB", "switch.class.1={ kmin = 0, kmax = '1MB', pmax = 0.5 }",
       "switch.class.2={ kmin = 0, kmax = 0 }", "switch.class.off={ ports = [3], ecn = false }",
       streams("a", {{4, 0}, {5, 0}}, "priority = 0"),
       streams("b", {{6, 1}, {7, 1}}, "priority = 1"),
       streams("c", {{8, 2}, {9, 2}, {10, 3}, {11, 3}}, "priority = 2")});
  const auto marked = [&](int port) {
    return result.port("switch0", port, "ecn_marks") / result.port("switch0", port, "PortXmitPkts");
  };
  EXPECT_EQ(marked(0), 0);
  EXPECT_NEAR(marked(1), 0.5 * 0.49, 0.02);  // the queue stays just below 500 KB
  EXPECT_NEAR(marked(2), 1, 0.001);
  EXPECT_EQ(marked(3), 0);
}

TEST(Classes, WredSettlesWhereItDropsTheExcess) {
  // Half of the two senders' packets must be dropped. A curve that rises from 1 MB to 2 MB drops
  // half at 1.5 MB.
  const auto result =
      run(kLossySwitch, {"warmup=1ms", "switch.class.3={ wred_kmin = '1MB', wred_kmax = '2MB' }",
                         streams("t", {{1, 0}, {2, 0}})});
  EXPECT_EQ(result["drops.wred"], result["drops.total"]);
  EXPECT_NEAR(peak_queue(result, 0), 1.55e6, 0.1e6);  // noise adds to the peak
  EXPECT_NEAR(gbps_sent(result, 0), kPortGbps, 0.1);
}

TEST(Classes, LevelsAreStrictAndShareByWeightWithin) {
  EXPECT_THAT(shares_of(4, {"switch.class.0={ level = 1, weight = 3, max_rate = '90Gbps' }",
                            "switch.class.1={ level = 1 }"}),
              ElementsAre(near_gbps(0.75 * kPortGbps), near_gbps(0.25 * kPortGbps), 0, 0));
  EXPECT_THAT(shares_of(3, {"switch.class.0={ level = 2, max_rate = '20Gbps' }",
                            "switch.class.1.weight=3"}),
              ElementsAre(near_gbps(20), near_gbps(0.75 * (kPortGbps - 20)),
                          near_gbps(0.25 * (kPortGbps - 20))));
}

TEST(Classes, ALeastRateHoldsAgainstAHigherLevelAndAddsNothingToAGreaterShare) {
  EXPECT_THAT(shares_of(2, {"switch.class.0.min_rate=30Gbps", "switch.class.1.level=5"}),
              ElementsAre(near_gbps(30), near_gbps(kPortGbps - 30)));
  EXPECT_THAT(shares_of(2, {"switch.class.0.min_rate=30Gbps"}),
              ElementsAre(near_gbps(kPortGbps / 2), near_gbps(kPortGbps / 2)));
}

TEST(Classes, RatesMayBeInPacketsOrOfAWholePort) {
  EXPECT_THAT(shares_of(1, {"switch.class.0.max_packet_rate=1000000"}),
              ElementsAre(near_gbps(8e-3 * kFrameBytes)));
  EXPECT_THAT(shares_of(2, {"switch.class.0={ port_max_rate = '40Gbps', weight = 3 }"}),
              ElementsAre(near_gbps(30), near_gbps(10)));
}

TEST(Classes, LossyPrioritiesMayShareAnAccountOrAQueue) {
  const Keys keys{stopped("0"), streams("a", {{1, 0}}, "priority = 0"),
                  streams("b", {{1, 0}}, "priority = 1")};
  for (const auto& [limit, key] :
       {std::pair("ingress_limit", "group"), {"egress_limit", "queue"}}) {
    const Keys limited = and_keys(keys, {fmt::format("switch.buffer.{}=500KB", limit)});
    EXPECT_NEAR(run(kLossySwitch, limited)["buffer.peak_bytes"], 1e6, 2 * kPacketMemoryBytes);
    EXPECT_NEAR(
        run(kLossySwitch,
            and_keys(limited, {fmt::format("switch.class.1.{}=0", key)}))["buffer.peak_bytes"],
        5e5, kPacketMemoryBytes);
  }
}

TEST(Classes, APortWithoutPfcDropsWhereAnotherPauses) {
  const auto result =
      run(kBareSwitch, {"switch.class.plain={ ports = [2], pfc = false }",
                        "switch.buffer.ingress_limit=100KB", streams("t", {{1, 0}, {2, 0}})});
  EXPECT_EQ(result.port("switch0", 2, "pauses_sent"), 0);
  EXPECT_GT(result.port("switch0", 1, "pauses_sent"), 0);
  EXPECT_EQ(result.port("switch0", 2, "drops_ingress"), result["drops.total"]);
  EXPECT_GT(result["drops.total"], 0);
}

TEST(Classes, WhatMakesNoSenseIsRefusedOrNamed) {
  for (const auto& [key, cause] : std::vector<std::pair<std::string, std::string>>{
           {"switch.class.8.alpha=1", R"("8" is no priority)"},
           {"switch.class.fast.alpha=1", R"("fast" is no priority)"},
           {"switch.class.0.wred_kmin=1MB", "needs both"},
           {"switch.class.0={ wred_kmin = '2MB', wred_kmax = '1MB' }", "above wred_kmax"},
           {"switch.class.0={ min_rate = '2Gbps', max_rate = '1Gbps' }", "above the maximum rate"},
           {"switch.class.0.burst=1KB", "has no rate for it"},
           {"switch.class.0.min_packet_rate=1000000000", "528 Gb/s > 100 Gb/s"},
           {"switch.class.0.queue=3", "priority 3 is lossless"},
           {"switch.class.0.headroom=1MB", "no lossless priority"}})
    EXPECT_THAT(refusal_of_chip(kBareSwitch, {key}), HasSubstr(cause));
  EXPECT_THAT(
      run(kBareSwitch, {"switch.class.far={ ports = [12], alpha = 1 }", streams("t", {{1, 0}})})
          .findings_of("warning"),
      HasSubstr("no switch has any of these ports"));
}

}  // namespace weft
