// Whole fabrics: routing policies, overrides, faults and their diagnosis.

#include "support/testing.hpp"

namespace weft {
namespace {

const std::string kShift = R"(
fabric = { topology = "leaf_spine", leaves = 2, spines = 4, hosts_per_leaf = 4 }
link.rate = "100Gbps"
hca = { congestion = "none", ack_timeout = "300us" }
traffic.t = { pattern = "shift", offset = 4, size = "4MiB" }
)";

const std::string kOneFlow = R"(
fabric = { topology = "leaf_spine", leaves = 2, spines = 2, hosts_per_leaf = 1 }
link.rate = "100Gbps"
switch.routing.policy = "static"
hca = { congestion = "none", ack_timeout = "300us" }
traffic.t = { pattern = "incast", size = "8MiB", verify = true }
)";

const std::string kStorm = R"(
fabric = { topology = "leaf_spine", leaves = 2, spines = 1, hosts_per_leaf = 2 }
switch.buffer.size = "2MiB"
hca = { congestion = "none", ack_timeout = "3ms" }
traffic.culprit = { pattern = "flows", flows = [{ src = 0, dst = 2, size = "8MiB" }] }
traffic.victim = { pattern = "flows", flows = [{ src = 1, dst = 3, size = "8MiB" }] }
fault.storm = { kind = "pause_storm", host = 2, duration = "2ms" }
)";

}  // namespace

TEST(Routing, PacketByPacketPoliciesBalanceAndReorderWithoutRepeats) {
  for (const std::string protocol : {"roce", "infiniband"}) {
    for (const std::string policy : {"adaptive", "spray"}) {
      const auto result =
          run(kShift, {"fabric.protocol=" + protocol, "switch.routing.policy=" + policy});
      EXPECT_LT(result["routing.imbalance"], policy == "spray" ? 1.08 : 1.02) << protocol << policy;
      EXPECT_LT(result["slowdown.p99"], policy == "spray" ? 1.2 : 1.05) << protocol << policy;
      EXPECT_GE(result["slowdown.min"], 1);
      EXPECT_GT(result["reorder.max_depth"], 0);
      EXPECT_EQ(result["retransmits.packets"], 0);
      EXPECT_EQ(result["routing.decisions"],
                2 * 8 * 1024);  // one decision for each packet and each acknowledgement
    }
  }
}

TEST(Routing, AdaptiveAvoidsASlowLinkUnlessItsViewIsCoarseOrStale) {
  // A switch sees only the load on its own ports, so the traffic starts at the leaf that has the
  // slow uplink.
  const std::string slow = kShift.substr(0, kShift.find("traffic")) + R"(
    traffic.t = { pattern = "flows", flows = [{ src = 0, dst = 4 }, { src = 1, dst = 5 }, { src = 2, dst = 6 }, { src = 3, dst = 7 }] }
    fault.f = { kind = "link_degrade", link = ["leaf0", "spine1"], rate = "10Gbps" })";
  const auto time_ns = [&](const std::string& key) {
    return run(slow, {"switch.routing.policy=adaptive", key})["fct.max_ns"];
  };
  // 400 Gb/s arrive and the uplinks carry 310, so 90 Gb/s accumulate, equally on the four ports.
  // The slow port then drains its quarter at 10 Gb/s.
  const double sending_ns = 256 * 4178 * 8 / 100.0;
  EXPECT_NEAR(time_ns("seed=1"), sending_ns * (1 + 90 / 4.0 / 10), 0.1 * sending_ns);
  // A router that cannot see the load gives the slow link a quarter of the traffic.
  EXPECT_NEAR(time_ns("switch.routing.quantum=1GiB"), 10 * sending_ns, 1.5 * sending_ns);
  EXPECT_NEAR(time_ns("switch.routing.sample_period=1s"), 10 * sending_ns, 1.5 * sending_ns);
}

TEST(Routing, AFlowletMovesOnlyAfterItsGap) {
  const std::string bursts =
      kShift + "traffic.pings = { pattern = 'uniform', size = '16KiB', load = 0.2 }";
  const auto with_gap = [&](const std::string& gap) {
    return run(bursts,
               {"stop=1ms", "switch.routing.policy=flowlet", "switch.routing.flowlet_gap=" + gap});
  };
  EXPECT_EQ(with_gap("1ms")["reorder.packets"], 0);
  EXPECT_GT(with_gap("0ns")["reorder.packets"], 0);
  // With one flowlet entry, all of a switch's flows use the same uplink.
  EXPECT_NEAR(run(kShift, {"switch.routing.policy=flowlet",
                           "switch.routing.flowlet_entries=1"})["routing.imbalance"],
              4, 0.01);
}

TEST(Routing, GoBackNCountsReorderingAndNotLossAsOutOfOrder) {
  const auto sprayed =
      run(kShift, {"switch.routing.policy=spray", "hca.recovery=go_back_n", "stop=200us"});
  EXPECT_GT(sprayed["drops.out_of_order"], 0);
  EXPECT_EQ(sprayed["drops.out_of_order"], sprayed["drops.total"]);
  const auto lossy = run(kShift, {"link.loss=0.001"});
  EXPECT_GT(lossy["packets.discarded"], 0);
  EXPECT_EQ(lossy["drops.out_of_order"], 0);
}

TEST(Dragonfly, UgalDetoursOnlyUnderLoadAndNeverDeadlocks) {
  for (const std::string shape : {"topology = 'dragonfly', hosts_per_switch = 2",
                                  "topology = 'dragonfly_plus', leaves = 2, hosts_per_leaf = 4"}) {
    for (const std::string small :
         {"switch.credits.lane_buffer=9KiB", "switch.buffer.ingress_limit=9KiB"}) {
      const std::string scenario =
          fmt::format(R"(
        fabric = {{ protocol = "{}", {} }}
        hca.congestion = "none"
        traffic.t = {{ pattern = "shift", offset = 8, size = "1MiB" }})",
                      small.find("credits") == std::string::npos ? "roce" : "infiniband", shape);
      const auto minimal = run(scenario);
      const auto ugal = run(scenario, {"switch.routing.policy=ugal"});
      EXPECT_GT(minimal["slowdown.p99"], 7);  // a group's eight hosts share one global link
      EXPECT_LT(ugal["fct.max_ns"], 0.6 * minimal["fct.max_ns"]) << shape << small;
      EXPECT_GT(ugal["routing.detours"], 0);
      EXPECT_EQ(
          run(scenario, {"switch.routing.policy=ugal", "traffic.t.size=1"})["routing.detours"], 0);
      for (const std::string policy : {"ugal", "adaptive"}) {
        const auto tight = run(scenario + "\ntraffic.more.size = '256KiB'",
                               {"switch.routing.policy=" + policy, small});
        EXPECT_EQ(tight.status, "completed");
        EXPECT_EQ(tight["drops.total"], 0);
      }
    }
  }
}

TEST(Overrides, HoldForTheirDevicesAndLinksAlone) {
  const std::string scenario = kOneFlow + R"(
    [override.spines]
    match = "spine*"
    link = { rate = "25Gbps", delay = "1us" }
    switch.buffer.size = "1MiB"
    [override.sender]
    match = "host1"
    hca.post_interval = "7us")";
  const Workspace workspace;
  const auto result = workspace.run(scenario);
  EXPECT_EQ(result.port("leaf0", 0, "rate_gbps"), 100);
  EXPECT_EQ(result.port("leaf0", 1, "rate_gbps"), 25);
  EXPECT_EQ(result["stage.post_ns"], 7000);
  EXPECT_NEAR(result["slowdown.min"], 1.0005, 0.0005);
  EXPECT_THAT(result.findings_of("ledger"), AllOf(HasSubstr("spine0 and 1 other: 4,096 cells"),
                                                  HasSubstr("leaf0 and 1 other: 262,144")));
  EXPECT_EQ(run(workspace.read("results/scenario.toml")).metrics, result.metrics);

  const auto error = [&](const std::string& key) {
    return error_of([&] { run(scenario, {key}); });
  };
  EXPECT_THAT(error("override.spines.match=core*"), HasSubstr("matches no device"));
  EXPECT_THAT(error("override.spines.link.mtu=1024"), HasSubstr("the same throughout"));
  EXPECT_THAT(error("override.spines.hca.ack_every=2"), HasSubstr("no effect"));
  EXPECT_THAT(error("override.spines.switch.crossbar.speedup=2"), HasSubstr("no effect"));
}

TEST(Faults, ALinkDropsUntilTheRoutesFollowIt) {
  for (const std::string protocol : {"roce", "infiniband"}) {
    const auto result = run(kOneFlow + R"(
      fault.f = { kind = "link_down", link = ["leaf1", "spine0"], start = "100us", duration = "300us", reroute_delay = "50us" })",
                            {"fabric.protocol=" + protocol});
    EXPECT_EQ(result["data.checked_bytes"], 8 << 20);
    EXPECT_NEAR(result.port("leaf1", 1, "drops_link_down"), 50e3 / 332, 3);
    // The other spine carries the flow from 150 us until the routes are restored at 450 us. A
    // packet takes about 332 ns.
    EXPECT_NEAR(result.port("leaf1", 2, "PortXmitPkts"), 300e3 / 332, 15);
  }
}

TEST(Faults, ACutOffHostsFlowFailsWithItsCause) {
  const auto result = run_failing(
      kOneFlow +
          "fault.f = { kind = 'link_down', link = ['leaf0', 'spine0'], reroute_delay = '0us' }",
      {"fabric.spines=1"});
  EXPECT_EQ(result["flows.failed"], 1);
  EXPECT_EQ(result["drops.no_route"], result["drops.total"]);
  EXPECT_THAT(result.err, HasSubstr("host1 is unreachable from host0"));
  EXPECT_EQ(result.exit_status, 1);
}

TEST(Faults, ADegradedLinkCostsItsShareOfItsTime) {
  const double whole_ns = run(kOneFlow)["fct.max_ns"];
  EXPECT_NEAR(run(kOneFlow + "fault.f = { kind = 'link_degrade', host = 0, start = '100us', "
                             "duration = '400us', rate = '25Gbps' }")["fct.max_ns"],
              whole_ns + 300e3, 1500);
}

TEST(Diagnosis, NamesWhereAPauseBeganItsReachAndItsVictim) {
  const auto result = run(kStorm);
  EXPECT_EQ(result.status, "completed");
  EXPECT_THAT(result.findings_of("backpressure"),
              AllOf(HasSubstr("leaf1 port 0 (to host2): a pause began here"),
                    HasSubstr("4 ports up to 3 hops"), HasSubstr("(victim, host1 to host3)"),
                    testing::Not(HasSubstr("culprit"))));
}

TEST(Diagnosis, FollowsTheBlockedLaneAndSparesTheOthers) {
  const auto result = run(kStorm, {"traffic.victim.priority=4",
                                   "traffic.victim.flows=[{ src = 1, dst = 3, size = \"1GB\" }]",
                                   "switch.pfc.priorities=[3,4]", "stop=1ms"});
  EXPECT_THAT(result.findings_of("backpressure"),
              AllOf(HasSubstr("leaf1 port 0 (to host2)"), HasSubstr("caught none")));
  EXPECT_THAT(run(kStorm, {"switch.pfc.watchdog=300us"}).findings_of("backpressure"),
              AllOf(HasSubstr("leaf1 port 0 (to host2)"), HasSubstr("(victim,")));
}

TEST(Overrides, OfTheRoutingPolicyBringItsRecovery) {
  EXPECT_EQ(run(kShift + "override.l = { match = 'leaf*', switch.routing.policy = 'spray' }")
                ["retransmits.packets"],
            0);
}

TEST(Watchdog, TripsOnceForAStormAndThenRestores) {
  for (const std::string architecture : {"shared_buffer", "input_voq"}) {
    const auto result =
        run(kStorm, {"switch.pfc.watchdog=300us", "switch.architecture=" + architecture});
    EXPECT_EQ(result["pfc.watchdog_trips"], 1) << architecture;
    EXPECT_LT(result["traffic.victim.fct.max_ns"], 300e3 + 2 * 172e3);
    EXPECT_EQ(result["traffic.culprit.flows.completed"], 1);
  }
  EXPECT_EQ(run_failing(kStorm, {"switch.pfc.watchdog=300us",
                                 "switch.pfc.watchdog_restore=1s"})["flows.failed"],
            1);
}

TEST(Watchdog, MayDropWhatComesInToo) {
  const std::string toml = kStorm + R"(
    switch.pfc.watchdog = "300us"
    traffic.outward = { pattern = "flows", transport = "ud", verify = true, flows = [{ src = 2, dst = 1, size = 64, start = "1ms" }] })";
  EXPECT_EQ(run(toml)["data.checked_bytes"], 64);
  const auto result = run(toml, {"switch.pfc.watchdog_ingress=true"});
  EXPECT_EQ(result["data.checked_bytes"], 0);
  EXPECT_LT(result.port("leaf1", 0, "PortXmitDiscards"), result.port("leaf1", 0, "drops_watchdog"));
}

TEST(Counters, AreInTheUnitsOfPerfquery) {
  const auto result = run(R"(
    fabric = { protocol = "infiniband", hosts = 2 }
    link = { rate = "400Gbps", length = "2km" }
    switch.preset = "quantum2"
    override.near = { match = "host1", link.length = "1m" }
    traffic.t = { pattern = "incast", size = 4_096_000 })");
  // An acknowledgement has an LRH, a BTH, an AETH and an ICRC.
  EXPECT_EQ(result.port("host0", 0, "PortXmitData"), 1000 * (8 + 12 + 4 + 4) / 4);
  EXPECT_EQ(result.port("host1", 0, "PortRcvData"), 1000 * (8 + 12 + 4 + 4) / 4);
  EXPECT_GT(result.port("switch0", 0, "wait_ns"), 1000);
  EXPECT_NEAR(result.port("switch0", 0, "PortXmitWait"),
              result.port("switch0", 0, "wait_ns") * 50 / 8, 1);
}

TEST(Diagnosis, NamesALookupThatCannotKeepUpThoughTheLinksAreFull) {
  const auto result = run(R"(
    stop = "20us"
    link.mtu = 64
    switch.pipeline.packets_per_cycle = 2
    hca.congestion = "none"
    traffic.t = { pattern = "shift", size = "1MB", transport = "uc" })");
  EXPECT_THAT(result.findings_of("bottleneck"), HasSubstr("see switch.pipeline.packets_per_cycle"));
}

TEST(Watchdog, LeavesADrainingQueueAlone) {
  const auto result = run(R"(
    fabric.topology = "leaf_spine"
    switch = { buffer.size = "2MiB", pfc.watchdog = "50us" }
    hca.congestion = "none"
    traffic.t = { pattern = "incast", size = "4MiB" })");
  EXPECT_GT(result.port("spine0", 0, "paused_ns"), 200e3);
  EXPECT_EQ(result["pfc.watchdog_trips"], 0);
}

TEST(Lifetime, DiscardsOnePacketEachTimeItRunsOut) {
  const auto result = run(R"(
    stop = "1ms"
    fabric = { protocol = "infiniband", hosts = 2 }
    switch.credits.lifetime = "100us"
    traffic.t = { pattern = "incast", size = "1MiB" }
    fault.f = { kind = "slow_host", host = 0 })");
  EXPECT_EQ(result["drops.lifetime"], 9);
}

TEST(Commands, PrintTheTopologyAndARoute) {
  const Workspace workspace;
  workspace.write("s.toml", kOneFlow);
  EXPECT_THAT(workspace.shell("weft topology s.toml").out,
              AllOf(testing::StartsWith("graph fabric {"), HasSubstr("leaf1 -- spine0")));
  EXPECT_THAT(workspace.shell("weft route s.toml 1 host0").out,
              testing::MatchesRegex("From host1\n.0. -> leaf1.0.*\n.1. -> spine0.1.*\n.0. -> "
                                    "leaf0.1.*\n.0. -> host0.0.*\nTo host0\n"));
  EXPECT_EQ(workspace.shell("weft route s.toml 1 9").exit_status, 2);
}

}  // namespace weft
