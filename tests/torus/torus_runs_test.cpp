// Meshes and tori, through the program.

#include "support/testing.hpp"

namespace weft {
namespace {

/// Each packet goes two hops round a ring of five.
const std::string kFullRing = R"(
  fabric = { protocol = "infiniband", topology = "torus", dimensions = [5] }
  link = { rate = "100Gbps", mtu = "4096B" }
  hca.congestion = "none"
  traffic.round = { pattern = "shift", offset = 2, size = "1MiB" }
)";

const std::vector<std::string> kSmallRoce{
    "fabric.protocol=roce", "switch.buffer.ingress_limit=24KiB", "switch.pfc.xon_offset=4KiB"};

/// One packet, whose usual first link is down.
const std::string kBrokenLink = R"(
  fabric = { protocol = "infiniband", topology = "torus", dimensions = [6, 3] }
  fault.cut = { kind = "link_down", link = ["switch0", "switch1"], reroute_delay = "0us" }
  traffic.one = { pattern = "flows", flows = [{ src = 0, dst = 7, size = "1KiB", start = "1us" }] }
)";

std::string shipped_torus(const std::string& name) {
  return Workspace().shell("cat " WEFT_SOURCE_DIR "/testbenches/scenarios/" + name + ".toml").out;
}

/// The fraction of its link's rate that each host gets in torus_saturation.toml, with these
/// changes.
double saturation_share(const std::vector<std::string>& assignments) {
  const std::string scenario = shipped_torus("torus_saturation");
  const auto result = run(scenario.substr(0, scenario.find("[expect]")), assignments);
  return result["goodput_gbps"] / result["fabric.hosts"] / (100.0 * 4096 / 4128);
}

}  // namespace

TEST(Torus, DeadlocksOnlyWithoutDatelines) {
  for (std::vector<std::string> keys : {std::vector<std::string>(), kSmallRoce}) {
    const auto safe = run(kFullRing, keys);
    EXPECT_EQ(safe["flows.completed"], 5);
    EXPECT_EQ(safe["drops.total"], 0);
    EXPECT_GT(safe["credits.stall_ns"] + safe["pfc.pauses"], 0);
    EXPECT_EQ(safe.findings_of("loop"), "");

    keys.emplace_back("fabric.datelines=false");
    const auto stuck = run_stalling(kFullRing, keys);
    EXPECT_THAT(stuck.findings_of("loop"), HasSubstr("see fabric.datelines"));
    EXPECT_THAT(stuck.findings_of("stall"), HasSubstr("a cycle of 5"));
  }
}

TEST(Torus, HasItsLoopFoundByCheck) {
  const Workspace space;
  space.write("ring.toml", kFullRing);
  const auto text_of = [&](const std::string& flags) {
    const auto outcome = space.shell("weft check ring.toml " + flags);
    return outcome.out + outcome.err;
  };
  EXPECT_THAT(text_of(""), AllOf(HasSubstr("ready to run"), testing::Not(HasSubstr("loop"))));
  EXPECT_THAT(text_of("--set fabric.datelines=false"), HasSubstr("credit loop"));
}

TEST(Torus, RefusesAPriorityWhoseNextLaneIsTaken) {
  const Workspace space;
  space.write("ring.toml", kFullRing);
  for (const char* flags : {"traffic.round.priority=1", "link.qos.lanes=1"})
    EXPECT_THAT(space.shell(std::string("weft check ring.toml --set ") + flags).err,
                HasSubstr("to itself, all lossless"));
  EXPECT_EQ(run(kFullRing, {"traffic.round.priority=2"})["flows.completed"], 5);
}

TEST(Torus, RefusesAWrapLengthWithoutARing) {
  const Workspace space;
  space.write("ring.toml", kFullRing);
  EXPECT_THAT(
      space
          .shell(
              "weft check ring.toml --set 'fabric.dimensions=[2, 2]' --set fabric.wrap_length=9m")
          .err,
      HasSubstr("no link closes a ring"));
}

/// The limit of 2^29 route entries allows 13,377 switches with static routes, and 16,384 with ECMP.
TEST(Torus, TooLargeIsToldOfEcmpOnlyIfThatWouldFit) {
  const Workspace space;
  space.write("ring.toml", kFullRing);
  const auto refusal_of = [&](const std::string& sizes) {
    return space.shell("weft check ring.toml --set fabric.dimensions=" + sizes).err;
  };
  EXPECT_THAT(refusal_of("[128,128]"), HasSubstr("1 GiB; use ecmp routing"));
  EXPECT_THAT(refusal_of("[129,128]"), HasSubstr("1 GiB; use a smaller fabric"));
}

TEST(Torus, RunsUnderEveryPolicyThatNeedsNoGroups) {
  for (const std::string policy : {"static", "ecmp", "adaptive", "flowlet", "spray"}) {
    const auto result =
        run(kFullRing, {"fabric.dimensions=[6, 2]", "fabric.parallel_links=2",
                        "traffic.round.offset=9", "traffic.round.size=128KiB",
                        "switch.credits.lane_buffer=9KiB", "switch.routing.policy=" + policy});
    EXPECT_EQ(result["flows.completed"], 12) << policy;
    EXPECT_GT(result["routing.decisions"], 0) << policy;
    // Each of 12 flows has 32 packets, which cross three x links and two host links. Six of the
    // flows also cross a y link.
    EXPECT_EQ(result["packets.data_hops"] - 6 * result["retransmits.packets"], 32 * (12 * 5 + 6))
        << policy;
  }
}

TEST(Torus, GivesALoneFlowItsBestTimeAndTheWrapLinkItsLength) {
  const std::string scenario = R"(
    fabric = { protocol = "infiniband", topology = "torus", dimensions = [5, 4, 3] }
    traffic.one = { pattern = "flows", flows = [{ src = 0, dst = 53, size = "64KiB" }] }
  )";
  const auto folded = run(scenario);
  EXPECT_NEAR(folded["slowdown.p99"], 1.0025, 0.0025);  // a credit update may delay an ACK
  // To (3, 2, 2) and back, the flow crosses the wrap links of x and z twice each. Each of those
  // links is now 100 ns longer.
  const auto unfolded = run(scenario, {"fabric.wrap_length=24.8m", "fabric.half_way=no_dateline"});
  EXPECT_NEAR(unfolded["slowdown.p99"], 1.0025, 0.0025);
  EXPECT_NEAR(unfolded["fct.max_ns"] - folded["fct.max_ns"], 4 * 100, 0.01);
}

TEST(Torus, TakesABrokenRingTheLongWay) {
  const auto result = run(kBrokenLink);
  EXPECT_EQ(result["packets.data_hops"], 5 + 1 + 2);
  EXPECT_EQ(result["drops.total"], 0);
  EXPECT_EQ(result.findings_of("warning"), "");
}

TEST(Torus, RecoversFromABreakUnderLoad) {
  const auto result = run(kFullRing + R"(
    hca.ack_timeout = "100us"
    [fault.cut]
    kind = "link_down"
    link = ["switch1", "switch2"]
    start = "30us"
    duration = "150us"
    reroute_delay = "2us"
  )");
  EXPECT_EQ(result["routing.reroutes"], 2);
  EXPECT_EQ(result["flows.completed"], 5);
}

TEST(Torus, WarnsOfARingThatIsCutInTwo) {
  const std::string scenario = kBrokenLink + R"(
    fault.other = { kind = "link_down", link = ["switch3", "switch4"], reroute_delay = "0us" }
    hca = { ack_timeout = "20us", retries = 1 }
  )";
  const auto cut = run_failing(scenario);
  EXPECT_THAT(cut.findings_of("warning"),
              HasSubstr("a ring along x is cut in two, so no dimension-order route joins switch0 "
                        "and switch1"));
  EXPECT_EQ(cut["drops.no_route"], 2);
  EXPECT_EQ(run(scenario, {"fabric.routing_engine=shortest"})["flows.completed"], 1);
}

TEST(Torus, SharesItsLinksAlikeAtFlowLevel) {
  for (const std::string change :
       {"fabric.topology=mesh", "fabric.dimensions=[5]", "fabric.planes=2"}) {
    const std::vector<std::string> keys{change, "traffic.round.size=2MiB"};
    const double packets_ns = run(kFullRing, keys)["fct.max_ns"];
    const Workspace space;
    space.write("ring.toml", kFullRing);
    space.shell(fmt::format("weft run ring.toml --out out --set fidelity=flow --set '{}' --set {}",
                            keys[0], keys[1]));
    EXPECT_NEAR(space.results_in("out")["fct.max_ns"] / packets_ns, 1, 0.03) << change;
  }
}

TEST(Torus, ReducesInItsSwitches) {
  const auto result = run(R"(
    fabric = { protocol = "infiniband", topology = "torus", dimensions = [5, 3] }
    switch.credits.lane_buffer = "9KiB"
    traffic.round = { pattern = "shift", offset = 2, size = "128KiB" }
    traffic.sum = { pattern = "all_reduce", algorithm = "sharp", size = "64KiB", verify = true }
  )");
  EXPECT_EQ(result["data.checked_bytes"], 15 * 65'536);
}

TEST(TorusSaturation, IsWithinFivePercentOfBookSims) {
  EXPECT_NEAR(saturation_share({"fabric.dimensions=[8]"}) / 0.647, 1, 0.05);
  EXPECT_NEAR(saturation_share({"fabric.topology=mesh"}) / 0.711, 1, 0.05);
}

TEST(TorusSaturation, ReachesTheBoundOfChannelLoadAndNoMore) {
  // A link of a ring of 12 carries 12 x 12 / 8 / 11 times what a host sends, and the middle link of
  // a line of 8 carries 4 x 4 / 7 times that.
  for (const auto& [shape, size, bound] :
       {std::tuple("torus", 12, 11.0 / 18), std::tuple("mesh", 8, 7.0 / 16)}) {
    const auto share_at = [&, shape = shape, size = size](double load) {
      return saturation_share(
          {fmt::format("fabric.topology={}", shape), fmt::format("fabric.dimensions=[{}]", size),
           "switch.architecture=input_voq", "switch.crossbar.speedup=2",
           "switch.crossbar.interval_cycles=0", fmt::format("traffic.saturate.load={}", load)});
    };
    // Three standard deviations of the 6,000 Poisson arrivals of the smaller run.
    EXPECT_NEAR(share_at(0.95 * bound) / bound, 0.95, 0.037) << shape;
    EXPECT_LT(share_at(1) / bound, 1.02) << shape;
  }
}

}  // namespace weft
