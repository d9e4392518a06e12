// Whole fabrics against formulas: headroom, pauses, credits and loss.

#include <weft/fabric/fabric_plan.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

/// An 800G sender on a 500 ns cable, and a receiver so slow that it has almost stopped.
test::Run run_into_a_wall(const std::vector<std::string>& assignments) {
  const Workspace workspace;
  workspace.write("wall.txt", "3 1 2\n2\n0 2 100Mbps 10ns 0\n1 2 800Gbps 500ns 0\n");
  return workspace.run(R"(
    stop = "200us"
    fabric = { topology = "file", file = "wall.txt" }
    switch.buffer = { size = "4MiB", cell = "192B" }
    hca.congestion = "none"
    traffic.in = { pattern = "incast", op = "send", size = "1GB" })",
                       assignments);
}

const std::string kLongLink = R"(
warmup = "1ms"
stop = "5ms"
fabric = { protocol = "infiniband", hosts = 2 }
link = { rate = "NDR", delay = "10us" }
switch = { preset = "ideal", credits.lane_buffer = "4MiB" }
traffic.in = { pattern = "incast", size = "1GB" }
)";

const std::string kLossy = R"(
fabric = { topology = "leaf_spine", leaves = 2, spines = 1, hosts_per_leaf = 2 }
link.loss = 0.01
hca = { ack_timeout = "200us", retries = 20 }
traffic.in = { pattern = "incast", size = "2MB" }
)";

}  // namespace

TEST(Headroom, AutoLosesNothingAtAnyPacketSize) {
  // With 62 B of headers, these frames end on a cell boundary or just past one.
  for (const int mtu : {4, 128, 132, 320, 324, 1024, 4096, 9000}) {
    for (const std::string forwarding : {"cut_through", "store_and_forward"}) {
      const auto result =
          run_into_a_wall({fmt::format("link.mtu={}", mtu), "switch.forwarding=" + forwarding,
                           "hca.pfc.response_delay=300ns", "link.phy_latency=50ns"});
      EXPECT_GT(result["pfc.pauses"], 0);
      EXPECT_EQ(result["drops.total"], 0) << mtu << forwarding;
    }
  }
}

TEST(Headroom, AutoLosesNothingUnderFanInWithTrafficBothWays) {
  for (const std::string mtu : {"196", "4096"}) {
    const auto result = run(R"(
      stop = "100us"
      fabric = { topology = "leaf_spine", leaves = 3, spines = 1, hosts_per_leaf = 4 }
      link.length = "100m"
      switch = { buffer.size = "3MiB", pfc.priorities = [3, 4] }
      hca.congestion = "none"
      traffic.in = { pattern = "incast", size = "1GB" }
      traffic.other = { pattern = "uniform", size = "8KB", load = 1, priority = 4 })",
                            {"link.mtu=" + mtu});
    EXPECT_GT(result["pfc.pauses"], 100);
    EXPECT_EQ(result["drops.total"], 0);
  }
}

TEST(Headroom, TakesTheLoopsBytesTimesTheCellWaste) {
  // The pause takes two cable delays, 80 cycles to request and 50 cycles to send. With the pause
  // frame itself, 113,084 B arrive in that time. Each packet is 86 B on the wire, and takes one
  // cell.
  const double packets = 113'084.0 / 86;
  EXPECT_NEAR(run_into_a_wall({"link.mtu=4"})["headroom.peak_bytes"] / 192, packets, 3);
}

TEST(Headroom, TooLittleDropsAndIsForetold) {
  const auto result = run_into_a_wall({"switch.pfc.headroom=100KB"});  // the cable alone holds that
  EXPECT_GT(result["drops.headroom"], 0);
  EXPECT_EQ(result.port("switch0", 1, "drops_headroom"), result["drops.total"]);
  EXPECT_THAT(result.err, HasSubstr("a lossless priority can drop"));
  EXPECT_THAT(result.findings_of("drops"), HasSubstr("switch0 port 1 (to host1)"));
}

TEST(Pauses, AreRefreshedAtHalfTheirTime) {
  const auto result = run_into_a_wall({"switch.pfc.quanta=10000"});  // 6.4 us
  const double paused_ns = result.port("host1", 0, "paused_ns");
  EXPECT_GT(paused_ns, 190'000);
  EXPECT_NEAR(result["pfc.pauses"], paused_ns / 3200, 2);
  EXPECT_EQ(result["drops.total"], 0);
}

TEST(Pauses, ExpireWhenRefreshedTooLate) {
  const auto result =
      run_into_a_wall({"switch.pfc.quanta=10000", "switch.pfc.refresh_quanta=20000"});
  EXPECT_NEAR(result.port("host1", 0, "paused_ns"), 100'000, 6400);
  EXPECT_GT(result["drops.headroom"], 0);
  EXPECT_THAT(result.err, HasSubstr("a pause can expire"));
}

TEST(Credits, TheCounterRangeLimitsALongLinkUntilBlocksGrow) {
  // 2,048 credit blocks hold 31 packets. Their credits return after two cable delays and one packet
  // time.
  const auto limited = run(kLongLink);
  EXPECT_NEAR(limited["goodput_gbps"], 31 * 4096 * 8 / 20'082.6, 0.3);
  EXPECT_THAT(limited.findings_of("bottleneck"), HasSubstr("credits"));
  // PortXmitWait counts in units of the time to send 4 B, which is 0.08 ns here.
  EXPECT_NEAR(limited.port("host1", 0, "PortXmitWait"), limited.port("host1", 0, "wait_ns") / 0.08,
              1);
  EXPECT_GT(run(kLongLink, {"switch.credits.block=1KiB"})["goodput_gbps"], 396);
}

TEST(Loss, EveryFlowCompletesAndEveryCreditComesBack) {
  for (const std::string protocol : {"roce", "infiniband"}) {
    for (const std::string forwarding : {"cut_through", "store_and_forward"}) {
      const auto result =
          run(kLossy, {"fabric.protocol=" + protocol, "switch.forwarding=" + forwarding});
      EXPECT_EQ(result.exit_status, 0);
      EXPECT_EQ(result["flows.completed"], 3);
      EXPECT_GT(result["drops.link_loss"], 0);
      EXPECT_GT(result["retransmits.packets"], 0);
    }
  }
}

TEST(Loss, StrikesEachLinkWithItsProbability) {
  const auto result = run(R"(
    stop = "2ms"
    fabric = { protocol = "infiniband", hosts = 2 }
    link.loss = 0.05
    traffic.all = { pattern = "uniform", transport = "ud", size = 4096, load = 0.5 })");
  EXPECT_NEAR(result["drops.link_loss"] / result["flows.completed"], 1 - 0.95 * 0.95, 0.008);
}

TEST(Loss, RunningOutOfRetriesFailsTheRunUnlessExpected) {
  const std::vector<std::string> hopeless{"link.loss=0.9", "hca.retries=1"};
  const auto result = run_failing(kLossy, hopeless);
  EXPECT_EQ(result["flows.failed"], 3);
  EXPECT_EQ(result.flows.at(0).at("status"), "failed");
  EXPECT_EQ(result.exit_status, 1);
  EXPECT_EQ(run(kLossy + "expect.flows.failed = 3", hopeless).exit_status, 0);
}

TEST(Stall, ALoopOfWaitsEndsTheRunWithItsPorts) {
  const Workspace workspace;
  std::string ring = "10 5 10\n5 6 7 8 9\n";
  for (int i = 0; i < 5; ++i) {
    ring += fmt::format("{} {} 100G 50ns 0\n{} {} 100G 50ns 0\n", i, 5 + i, 5 + i, 5 + (i + 1) % 5);
  }
  workspace.write("ring.txt", ring);
  const std::string scenario = R"(
    stop = "200us"
    fabric = { topology = "file", file = "ring.txt" }
    switch.routing.policy = "ecmp"
    hca.congestion = "none"
    traffic.round = { pattern = "shift", offset = 2, size = "100MB" }
  )";
  // Each buffer has room for one packet. Every switch's first packet therefore fills the buffer
  // that the next switch's packet needs.
  for (std::vector<std::string> keys : std::vector<std::vector<std::string>>{
           {"fabric.protocol=infiniband", "switch.credits.lane_buffer=5KB"},
           {"switch.buffer.ingress_limit=5KB"}}) {
    const auto result = workspace.run(scenario, keys, Ending::kStalls);
    EXPECT_THAT(result.findings_of("stall"), HasSubstr("a cycle of 5"));
    EXPECT_THAT(result.findings_of("loop"), HasSubstr("switch0 port 1 -> switch1"));
    EXPECT_EQ(workspace
                  .run(scenario, {keys.front(), keys.back(), "switch.routing.policy=static",
                                  "stop=1s", "traffic.round.size=1MB"})
                  .status,
              "completed");
    keys.emplace_back("expect.status=stalled");
    EXPECT_EQ(workspace.run(scenario, keys).exit_status, 0);
  }
  const auto beside_traffic = workspace.run(
      scenario + "traffic.other = { pattern = 'incast', senders = 1, size = '1GB', priority = 1 }",
      {"fabric.protocol=infiniband", "switch.credits.lane_buffer=5KB"});
  EXPECT_THAT(beside_traffic.err, HasSubstr("look deadlocked"));
}

TEST(Stall, ALongPauseIsNotOne) {
  EXPECT_EQ(run_into_a_wall({"stop=20ms", "switch.pfc.quanta=500"}).status, "stopped");
}

TEST(EthernetOverCredits, IsLosslessWithNoPauseAndKeepsItsFrames) {
  const auto result = run(R"(
    fabric.hosts = 9
    link.flow_control = "credits"
    switch.ecn.enabled = false
    traffic.t = { pattern = "incast", size = "4MiB", verify = true })");
  EXPECT_EQ(result["drops.total"] + result["pfc.pauses"] + result["retransmits.packets"], 0);
  EXPECT_GT(result["credits.stall_ns"], 0);
  // Ethernet adds 82 B per packet. Every second acknowledgement also costs an 8 B credit update.
  EXPECT_NEAR(result["goodput_gbps"], 400 * 4096 / (4178.0 + 4), 0.6);
  // Each of eight lane buffers holds 128 KiB, which is 31 frames. A frame takes 17 cells of 256 B.
  EXPECT_NEAR(result["buffer.peak_bytes"], 8 * 31 * 17 * 256, 8 * 17 * 256);
}

TEST(EthernetOverCredits, MayServeOnlySomeLinksAndLeavesOtherPrioritiesLossy) {
  const std::string scenario = R"(
    fabric = { topology = "leaf_spine", leaves = 3, spines = 1 }
    switch = { buffer.size = "4MiB", ecn.enabled = false }
    override.core = { match = "spine*", link.flow_control = "credits" }
    traffic.t = { pattern = "incast", size = "2MiB", transport = "uc" })";
  const auto lossless = run(scenario);
  EXPECT_EQ(lossless["drops.total"], 0);
  EXPECT_GT(lossless.port("leaf1", 0, "pauses_sent"), 0);
  EXPECT_EQ(lossless.port("spine0", 1, "pauses_sent"), 0);
  EXPECT_GT(lossless.port("spine0", 1, "credit_updates_sent"), 0);
  EXPECT_GT(run(scenario, {"traffic.t.priority=0"})["drops.total"], 0);
}

TEST(FlowControlChoice, IsRefusedWhereItCannotHold) {
  const auto refusal = [](const char* key, const char* value, const char* flow_control) {
    return error_of([&] {
      FabricPlan(settings_of({{key, value}, {"link.flow_control", flow_control}}));
    });
  };
  EXPECT_THAT(refusal("fabric.protocol", "infiniband", "pfc"),
              HasSubstr("InfiniBand links use credits"));
  EXPECT_THAT(refusal("switch.pfc.enabled", "false", "pfc"), HasSubstr("PFC is off"));
  EXPECT_THAT(refusal("switch.pfc.enabled", "true", "none"),
              HasSubstr("no link's flow control uses it"));
}

}  // namespace weft
