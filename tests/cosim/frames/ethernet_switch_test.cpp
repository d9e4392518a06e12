// The shipped Ethernet switch in a fabric.

#include <sstream>

#include "frame_tests.hpp"

namespace weft {
namespace {

const std::string kEightPorts = R"(
  fabric = { topology = "single_switch", hosts = 8 }
  link.rate = "100G"
  switch.preset = "rtl_ethernet"
  hca.congestion = "none"
  rtl.whole = { block = "switch", device = "switch0", window = 0 }
)";

/// Hosts 0 to 3 are on leaf0, whose ports 4 to 7 lead to the spines.
const std::string kRtlLeaf = R"(
  fabric = { topology = "leaf_spine", leaves = 2, spines = 4, hosts_per_leaf = 4 }
  link.rate = "100G"
  switch.preset = "rtl_ethernet"
  rtl.whole = { block = "switch", device = "leaf0", window = 0 }
)";

struct ShippedWeft : RtlProgram {
  ShippedWeft() : RtlProgram("weft") {}

  /// Sums the RTL's own counters whose names end in `name`.
  double count(const std::string& name) const {
    return std::stod(shell("awk -F, '$1 ~ /" + name +
                           "$/ { sum += $3 } END { print sum }' out/rtl.whole.counters.csv")
                         .out);
  }
};

TEST(RtlEthernet, TheModelIsWithinItsStatedErrorOfIt) {
  const test::Outcome outcome = Workspace().shell(
      "'" WEFT_SOURCE_DIR "/scripts/compare-rtl-ethernet' --weft \"$(command -v weft)\" --quick");
  EXPECT_EQ(outcome.exit_status, 0) << outcome.out << outcome.err;
  // The quick run's rows for headroom and thresholds must also be in the manual.
  const std::string page =
      Workspace().shell("cat '" WEFT_SOURCE_DIR "/docs/reference/validation.md'").out;
  std::istringstream rows(outcome.out.substr(0, outcome.out.find("| Traffic")));
  for (std::string row; std::getline(rows, row);)
    EXPECT_TRUE(page.find(row) != std::string::npos) << row;
}

TEST(RtlEthernet, AutoHeadroomLosesNothingWhenEveryPortPauses) {
  const ShippedWeft weft;
  const test::Run result =
      weft.run(kEightPorts + R"(
    traffic.small = { pattern = "uniform", op = "send", size = "4B", load = 0.1 }
    stop = "45us"
    traffic.large = { pattern = "incast", size = "60KB", verify = true })",
               {"switch.buffer.ingress_limit=2KiB", "switch.pfc.xon_offset=256B", "link.length=20m",
                "link.vlan=7"});
  EXPECT_EQ(result["drops.total"], 0);
  EXPECT_GT(result["pfc.pauses"], 50);
  EXPECT_EQ(result["data.checked_bytes"], 7 * 60e3);
  EXPECT_LE(result["rtl.queue_peak_bytes"], 2 * 4178);  // no backlog formed outside the RTL
}

TEST(RtlEthernet, ObeysAPauseWithinTheTimeOfItsLookahead) {
  const test::Run result = ShippedWeft().run(kEightPorts + R"(
    traffic.small = { pattern = "bandwidth", op = "send", size = "4B", iterations = 4000 }
    fault.storm = { kind = "pause_storm", host = 0, start = "1us", duration = "1us", period = "3us", count = 9 })");
  EXPECT_GT(result.port("switch0", 0, "paused_ns"), 8000);
  // The switch prepares 150 B ahead, finishes a frame of 86 B, and takes 13 cycles to react.
  EXPECT_LT(result["rtl.pause_response_ns"], 30);
  EXPECT_EQ(result["drops.total"], 0);
}

TEST(RtlEthernet, NamesTheCauseOfEachDropAndCountsItToo) {
  const ShippedWeft weft;
  const std::string incast = kEightPorts + R"(
    stop = "20us"
    traffic.all = { pattern = "incast", transport = "uc", size = "100KB" })";
  const std::vector<std::tuple<std::string, std::string, std::vector<std::string>>> cases{
      {"ingress", "over_ingress", {"switch.pfc.enabled=false", "switch.buffer.ingress_limit=20KB"}},
      {"egress", "over_egress", {"switch.pfc.enabled=false", "switch.buffer.egress_limit=50KB"}},
      {"pool",
       "pool_full",
       {"switch.pfc.enabled=false",
        R"(switch.buffer={ size = "100KB", alpha = "none", egress_alpha = "none" })"}},
      {"headroom",
       "headroom_full",
       {"switch.buffer.ingress_limit=20KB", "switch.pfc.headroom=5KB", "link.length=100m"}}};
  for (const auto& [cause, counter, assignments] : cases) {
    const test::Run result = weft.run(incast, assignments);
    EXPECT_GT(result["drops." + cause], 10) << cause;
    EXPECT_EQ(result["drops.total"], result["drops." + cause]);
    EXPECT_EQ(weft.count(counter), result["drops.total"]);
  }
}

TEST(RtlEthernet, LevelsAreStrictAndWeightsShareTheRest) {
  const test::Run result = ShippedWeft().run(
      kEightPorts + R"(
    stop = "80us"
    warmup = "10us"
    traffic.light = { pattern = "flows", priority = 1, flows = [{ src = 1, dst = 0, size = "2MB" }] }
    traffic.heavy = { pattern = "flows", priority = 2, flows = [{ src = 2, dst = 0, size = "2MB" }] }
    traffic.first = { pattern = "flows", priority = 4, load = 0.2, flows = [{ src = 3, dst = 0, size = "2MB" }] })",
      {"switch.pfc.priorities=[1,2,4]", "switch.class.2.weight=3", "switch.class.4.level=1"});
  const double first = result["traffic.first.goodput_gbps"];
  const double rest = 100.0 * 4096 / 4178 - first;
  EXPECT_NEAR(first, 20, 1);
  EXPECT_NEAR(result["traffic.light.goodput_gbps"], rest / 4, 1);
  EXPECT_NEAR(result["traffic.heavy.goodput_gbps"], rest * 3 / 4, 1);
}

TEST(RtlEthernet, EachRoutingPolicyUsesAllUplinks) {
  for (const std::string policy : {"ecmp", "static", "spray", "adaptive"}) {
    const test::Run result = ShippedWeft().run(kRtlLeaf + R"(
      traffic.all = { pattern = "all_to_all", size = "40KB", verify = true })",
                                               {"switch.routing.policy=" + policy});
    EXPECT_EQ(result["drops.total"], 0) << policy;
    EXPECT_EQ(result["data.wrong_bytes"], 0);
    for (int port = 4; port < 8; ++port)
      EXPECT_GT(result.port("leaf0", port, "PortXmitPkts"), 9) << policy << port;
  }
}

TEST(RtlEthernet, AdaptiveRoutingAvoidsASlowUplinkThatSprayingDoesNot) {
  const auto sent_by_fast_uplinks = [](const std::string& policy) {
    const test::Run result =
        ShippedWeft().run(kRtlLeaf + R"(
      stop = "100us"
      override.slow = { match = "spine0", link.rate = "10G" }
      traffic.across = { pattern = "flows", flows = [{ src = 0, dst = 4, size = "4MB" }] })",
                          {"switch.routing.policy=" + policy, "switch.flow_control.latency=77.6ns",
                           "hca.congestion=none"});
    double packets = 0;
    for (int port = 5; port < 8; ++port) packets += result.port("leaf0", port, "PortXmitPkts");
    return packets / result.port("leaf0", 0, "PortRcvPkts");
  };
  EXPECT_NEAR(sent_by_fast_uplinks("spray"), 0.75, 0.08);
  EXPECT_GT(sent_by_fast_uplinks("adaptive"), 0.88);  // the slow uplink can carry a tenth
}

TEST(RtlEthernet, ItsRoutesAreWrittenAgainWhenALinkFails) {
  const test::Run result =
      ShippedWeft().run(kRtlLeaf + R"(
    traffic.across = { pattern = "flows", verify = true, flows = [{ src = 0, dst = 4, size = "600KB" }] }
    fault.cut = { kind = "link_down", link = ["leaf0", "spine0"], start = "5us", reroute_delay = "5us" })",
                        {"switch.routing.policy=spray", "hca.ack_timeout=30us"});
  EXPECT_EQ(result["data.checked_bytes"], 600e3);
  // 15 packets are sent before the routes change, and about a quarter of them take the dead link.
  EXPECT_GT(result["drops.link_down"], 0);
  EXPECT_LE(result["drops.link_down"], 15);
}

TEST(RtlEthernet, TrimsUltraEthernetAsTheModelDoes) {
  const ShippedWeft weft;
  const std::string incast = R"(
    fabric = { protocol = "ultra_ethernet", topology = "single_switch", hosts = 8 }
    link = { rate = "100G", length = "100m" }
    switch.preset = "rtl_ethernet"
    traffic.all = { pattern = "incast", size = "200KB", verify = true }
    [rtl.whole]
    block = "switch"
    device = "switch0")";
  const test::Run model = weft.run(without_rtl(incast));
  const test::Run rtl = weft.run(incast);
  EXPECT_EQ(rtl["data.checked_bytes"], 7 * 200e3);
  EXPECT_EQ(rtl["drops.total"], 0);
  EXPECT_GT(rtl["trims.packets"], 20);
  EXPECT_EQ(rtl["trims.packets"], weft.count("trimmed"));
  EXPECT_EQ(rtl["ecn.marks"], weft.count("left_marked"));
  EXPECT_NEAR(rtl["trims.packets"], model["trims.packets"], 0.15 * model["trims.packets"]);
  EXPECT_NEAR(rtl["fct.max_ns"], model["fct.max_ns"], 0.05 * model["fct.max_ns"]);
}

TEST(RtlEthernet, ADatagramThatItTrimsIsADrop) {
  const ShippedWeft weft;
  const test::Run result = weft.run(R"(
    fabric = { protocol = "ultra_ethernet", topology = "single_switch", hosts = 8 }
    link.rate = "100G"
    switch = { preset = "rtl_ethernet", trim.threshold = "8KiB" }
    traffic.all = { pattern = "incast", transport = "uud", size = "4KiB" }
    rtl.whole = { block = "switch", device = "switch0" })");
  EXPECT_GT(result["drops.egress"], 0);
  EXPECT_EQ(result["drops.egress"], weft.count("trimmed"));
  EXPECT_EQ(result["trims.packets"], 0);
  EXPECT_EQ(result.port("switch0", 0, "peak_queue_bytes"), 0);
}

TEST(RtlEthernet, RoundsAnAlphaDownAndSaysSo) {
  const std::string incast = kEightPorts + R"(
    switch.pfc.enabled = false
    traffic.all = { pattern = "incast", transport = "uc", size = "100KB" })";
  const test::Run rounded = ShippedWeft().run(incast, {"switch.buffer.alpha=0.03"});
  EXPECT_THAT(rounded.findings_of("warning"), HasSubstr("an alpha of 0.03 is 0.015625 there"));
  // Each of seven inputs may hold 1/64 of the free memory, so together they hold 7/71 of 3,584 KiB.
  EXPECT_NEAR(rounded["buffer.peak_bytes"], 3584 * 1024 * 7.0 / 71, 7 * 4352);
}

TEST(RtlEthernet, RefusesWhatItCannotFollow) {
  const ShippedWeft weft;
  const std::string idle = kEightPorts + R"(traffic.all = { pattern = "incast", size = "4KB" })";
  for (const auto& [assignment, message] : std::map<std::string, std::string>{
           {"switch.preset=generic", "rtl_ethernet"},
           {"fabric.hosts=9", "Ports = 8, and the switch's links need 9"},
           {"link.mtu=16KiB", "FrameCells = 36"},
           {"link.rate=25G", R"(latency = "35360ps")"},
           {"switch.flow_control.latency=1us", R"(latency = "14240ps")"},
           {"switch.pfc.response_delay=200ns", R"(response_delay = "6400ps")"},
           {"link.retry=true", "no credits or link retry"},
           {"rtl.whole.clock=1GHz", "runs on switch.clock"},
           {"rtl.whole.pfc=transactor", "does PFC itself"},
           {"switch.buffer.size=4MiB", "has 16,320 cells for packets, and the buffer has 16,384"},
           {"switch.buffer.cell=192B", "has cells of 256 B"},
           {"switch.buffer.alpha=0.001", "cannot have an alpha of 0.001"},
           {"switch.buffer.policy=abm", "dynamic thresholds"},
           {"switch.buffer.queue_reserved=1KiB", "reserves only at its inputs"},
           {"switch.class.3.max_rate=1Gbps", "has no shapers"},
           {"switch.pfc.watchdog=1ms", "no PFC watchdog"},
           {"switch.routing.policy=flowlet", "cannot route by"}}) {
    EXPECT_THAT(weft.refusal(idle, {assignment}), HasSubstr(message)) << assignment;
  }
  EXPECT_THAT(weft.run(idle, {"link.rate=200G"}).findings_of("warning"),
              HasSubstr("1.9 times what the RTL passes"));
  EXPECT_THAT(weft.run(idle, {"switch.pfc.headroom=1KB"}).findings_of("warning"),
              HasSubstr("a lossless priority can drop"));
}

}  // namespace
}  // namespace weft
