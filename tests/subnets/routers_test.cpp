// Routers between InfiniBand subnets.

#include <weft/base/settings.hpp>
#include <weft/fabric/fabric_plan.hpp>

#include "subnet_testing.hpp"
#include "support/same_files.hpp"

namespace weft {
namespace {

/// A byte takes 0.08 ns to send and a cable takes 100 ns. A switch stores and forwards, with no
/// other delay.
const std::string kPlainLinks = R"(
  link = { rate = "100Gbps", delay = "100ns" }
  switch.preset = "ideal"
  hca.preset = "ideal"
  fabric.protocol = "infiniband"
)";
/// The credit update for a packet goes ahead of its acknowledgement.
constexpr double kUpdateNs = 6 * 0.08;
const std::string kTwoSwitches = kPlainLinks + "fabric.hosts = 2\nfabric.subnets = 2\n";
const std::string kTwoTrees = kPlainLinks + R"(
  fabric.topology = "leaf_spine"
  fabric.subnets = 2
)";
const std::string kFromFile = kPlainLinks + "fabric.topology = 'file'\nfabric.file = 'a.net'\n";

/// An ibsim file of these cables, as in "h0-s0 s0-r0". A name's first letter gives its kind.
std::string net_of(const std::string& cables) {
  std::map<std::string, std::string> records;
  std::map<std::string, int> ports;
  for (const std::string& cable : split_words(cables)) {
    const std::vector<std::string> ends = split(cable, '-');
    const int far_port = ++ports[ends[1]];
    records[ends[0]] += fmt::format("[{}] \"{}\"[{}]\n", ++ports[ends[0]], ends[1], far_port);
  }
  std::string text;
  for (const auto& [name, count] : ports) {
    const char* kind = name[0] == 'h' ? "Hca" : name[0] == 's' ? "Switch" : "Rt";
    text += fmt::format("{} {} \"{}\"\n{}\n", kind, count, name, records[name]);
  }
  return text;
}

/// What ibnetdiscover prints of a switch with two hosts and a port of one router.
std::string dump_of(int subnet) {
  std::string text = fmt::format(
      "Switch\t36 \"S-000000000000a{0}00\"\t\t# \"sw{0}\" enhanced port 0 lid 1 lmc 0\n"
      "[1]\t\"H-000000000000b{0}01\"[1](b{0}02) \t\t# \"n{0}1 mlx5_0\" lid 2 4xEDR\n"
      "[2]\t\"H-000000000000b{0}11\"[1](b{0}12) \t\t# \"n{0}2 mlx5_0\" lid 3 4xEDR\n"
      "[9]\t\"R-000000000000c000\"[{0}](c00{0}) \t\t# \"gateway\" lid 4 4xEDR\n\n"
      "rtguid=0xc000\nRt\t2 \"R-000000000000c000\"\t\t# \"gateway\"\n"
      "[{0}](c00{0}) \t\"S-000000000000a{0}00\"[9]\t\t# lid 4 lmc 0 \"sw{0}\" lid 1 4xEDR\n\n",
      subnet);
  for (const int host : {0, 1})
    text += fmt::format("Ca\t1 \"H-000000000000b{0}{1}1\"\t\t# \"n{0}{2} mlx5_0\"\n", subnet, host,
                        host + 1);
  return text;
}

std::string said_of_net(const std::string& cables, const std::string& command) {
  const Workspace at;
  at.write("a.net", net_of(cables));
  at.write("s.toml", kFromFile);
  const test::Outcome outcome = at.shell("weft " + command);
  return outcome.out + outcome.err;
}

}  // namespace

TEST(Routers, AddTheirLatencyAndFortyBytesEachWay) {
  // A send has 26 B of headers and an acknowledgement 30 B.
  EXPECT_NEAR(run(kTwoSwitches + flow("t", 0, 1, 1000, "op = 'send'"))["fct.max_ns"],
              2 * (1026 + 30) * 0.08 + kUpdateNs + 4 * 100, 0.01);
  for (const int latency_ns : {0, 750}) {
    const auto result = run(kTwoSwitches + flow("t", 0, 2, 1000, "op = 'send'"),
                            {fmt::format("fabric.router_latency={}ns", latency_ns)});
    EXPECT_NEAR(result["fct.max_ns"], 4 * (1066 + 70) * 0.08 + kUpdateNs + 8 * 100 + 2 * latency_ns,
                0.01);
    EXPECT_NEAR(result["fct.max_ns"] / result["slowdown.min"], result["fct.max_ns"] - kUpdateNs,
                0.01);
  }
}

/// Each acknowledgement costs a credit update of 6 B.
TEST(Routers, LeaveGoodputAtWhatTheGlobalHeaderAllows) {
  for (const char* preset : {"ideal", "connectx7"}) {
    const auto time_ns = [&](int packets) {
      return run(kTwoSwitches + flow("t", 0, 2, packets * 256),
                 {"link.mtu=256B", std::string("hca.preset=") + preset})["fct.max_ns"];
    };
    EXPECT_NEAR(1000 * 256 * 8 / (time_ns(1500) - time_ns(500)), 100.0 * 256 / (256 + 26 + 40 + 6),
                0.05);
  }
}

TEST(Routers, EachDatagramOfOneQueuePairHasTheHeaderThatItNeeds) {
  const auto result = run(kTwoSwitches + R"(
    traffic.t = { pattern = "flows", transport = "ud", flows = [{ src = 0, dst = 1, size = 100 },
      { src = 0, dst = 2, size = 100 }, { src = 0, dst = 1, size = 100 }] })");
  // These counters count words of 4 B, and leave out the VCRC.
  EXPECT_EQ(result.port("host1", 0, "PortRcvData"), 2 * (8 + 12 + 8 + 100 + 4) / 4);
  EXPECT_EQ(result.port("host2", 0, "PortRcvData"), (8 + 40 + 12 + 8 + 100 + 4) / 4);
}

TEST(Routers, ShareAShiftBetweenSubnetsEvenly) {
  const auto result = run(
      kTwoTrees + "traffic.t = { pattern = 'shift', offset = 16, size = 40960, transport = 'uc' }");
  for (int router = 0; router < 4; ++router) {
    for (const int port : {0, 1})
      EXPECT_EQ(result.port(fmt::format("router{}", router), port, "PortXmitPkts"), 16 / 4 * 10);
  }
  EXPECT_EQ(result["fabric.subnets"], 2);
  EXPECT_EQ(result["fabric.routers"], 4);
  EXPECT_EQ(result.findings_of("loop"), "");
}

TEST(Routers, LeaveEachSubnetTheRoutesThatItHasAlone) {
  Settings settings;
  settings.set("fabric.protocol", "infiniband")
      .set("fabric.topology", "fat_tree")
      .set("fabric.radix", "4");
  const FabricPlan alone(settings);
  const FabricPlan joined(settings.set("fabric.subnets", "3"));
  const NodeId switches = alone.topology.switch_count();
  for (SwitchIndex index = 0; index < 3 * switches; ++index) {
    for (HostId host = 0; host < 16; ++host) {
      EXPECT_EQ(joined.routes[index].usual_port(index / switches * 16 + host),
                alone.routes[index % switches].usual_port(host));
    }
  }
}

TEST(Routers, AreNoShortCutWithinASubnet) {
  const std::string route =
      said_of_net("h0-s0 s0-s1 s1-s2 s2-s3 h1-s3 s0-r0 s3-r0 r0-s4 h2-s4", "route s.toml 0 1");
  EXPECT_THAT(route, AllOf(HasSubstr("switch2"), Not(HasSubstr("router0"))));
}

TEST(Routers, PassPacketsThroughAThirdSubnetAndStraightToEachOther) {
  const Workspace at;
  at.write("a.net", net_of("h0-s0 s0-r0 r0-s1 s1-r1 r1-r2 h1-r2"));
  EXPECT_NEAR(at.run(kFromFile + flow("t", 0, 1, 1000, "op = 'send'"))["fct.max_ns"],
              6 * (1066 + 70) * 0.08 + kUpdateNs + 12 * 100 + 6 * 100, 0.01);
}

TEST(Routers, TheOthersTakeOverFromOneWhoseLinkIsDown) {
  for (const char* policy : {"static", "ecmp", "adaptive"}) {
    const auto result = run(kTwoTrees + R"(
      fault.cut = { kind = "link_down", link = ["router1", "spine1_subnet1"], reroute_delay = "1us" }
      traffic.t = { pattern = "shift", offset = 16, size = 8192, start = "2us", verify = true })",
                            {std::string("switch.routing.policy=") + policy});
    EXPECT_EQ(result["data.checked_bytes"], 32 * 8192);
    EXPECT_EQ(result["drops.total"], 0);
    EXPECT_EQ(result.port("router1", 0, "PortRcvPkts"), 0);
  }
}

TEST(Routers, ALoopThatOnlyTheSubnetsTogetherHaveIsFound) {
  const std::string chain =
      "h0-s0 h1-s1 h2-s2 h3-s3 h4-s4 s0-r0 r0-s1 s1-r1 r1-s2 s2-r2 r2-s3 s3-r3 r3-s4";
  const std::string ring = chain + " s4-r4 r4-s0";
  EXPECT_THAT(said_of_net(chain, "check s.toml"), Not(HasSubstr("loop")));
  EXPECT_THAT(said_of_net(ring, "check s.toml"),
              AllOf(HasSubstr("credit loop"), HasSubstr("router0"), HasSubstr("router4")));
}

TEST(Routers, InARingCanDeadlock) {
  const Workspace at;
  at.write("a.net", net_of("h0-s0 h1-s1 h2-s2 h3-s3 h4-s4 s0-r0 r0-s1 s1-r1 r1-s2 s2-r2 r2-s3 "
                           "s3-r3 r3-s4 s4-r4 r4-s0"));
  const auto result = at.run(R"(
    fabric = { protocol = "infiniband", topology = "file", file = "a.net" }
    traffic.t = { pattern = "shift", offset = 2, size = "16MiB" })",
                             {}, Ending::kStalls);
  EXPECT_EQ(result["flows.completed"], 0);
  EXPECT_THAT(result.findings_of("stall"), AllOf(HasSubstr("cycle"), HasSubstr("router")));
}

TEST(Routers, JoinListingsOfPortGuidsByTheirDescription) {
  const auto link_info = [](int subnet, const std::string& router) {
    return fmt::format(R"(Switch: 0x{0}00 sw:
      1 1[ ] ==( 4X 25.78125 Gbps Active/ LinkUp)==> 2 1[ ] "a{0}" ( )
      1 2[ ] ==( 4X 25.78125 Gbps Active/ LinkUp)==> 3 1[ ] "b{0}" ( )
      1 3[ ] ==( 4X 25.78125 Gbps Active/ LinkUp)==> 4 {0}[ ] "{1}" ( )
      CA: a{0}:
      0x{0}10 2 1[ ] ==( 4X 25.78125 Gbps Active/ LinkUp)==> 1 1[ ] "sw" ( )
      CA: b{0}:
      0x{0}20 3 1[ ] ==( 4X 25.78125 Gbps Active/ LinkUp)==> 1 2[ ] "sw" ( )
      Router: {1}:
      0xc{0} 4 {0}[ ] ==( 4X 25.78125 Gbps Active/ LinkUp)==> 1 3[ ] "sw" ( )
      )",
                       subnet, router);
  };
  const Workspace at;
  at.write("a.net", link_info(1, "gateway"));
  at.write("b.net", link_info(2, "gateway"));
  at.write("c.net", link_info(2, "other"));
  const auto joined =
      at.run(kFromFile + flow("t", 0, 3, 1000, "op = 'send'"), {"fabric.dump.east.file=b.net"});
  EXPECT_NEAR(joined["fct.max_ns"], 4 * (1066 + 70) * 0.08 + kUpdateNs + 8 * 100 + 2 * 100, 0.01);
  EXPECT_THAT(at.run(kFromFile + flow("t", 0, 1, 1), {"fabric.dump.east.file=c.net"})
                  .findings_of("warning"),
              HasSubstr("no second subnet (2 routers in all)"));
}

TEST(Routers, JoinDumpsOfOneSubnetEachByTheirGuid) {
  const Workspace at;
  at.write("a.net", dump_of(1));
  at.write("b.net", dump_of(2));
  at.write("both.net", dump_of(1) + dump_of(2));
  for (const char* key : {"fabric.dump.east.file=b.net", "fabric.file=both.net"}) {
    const auto result = at.run(kFromFile + flow("t", 0, 3, 1000, "op = 'send'"), {key});
    EXPECT_NEAR(result["fct.max_ns"], 4 * (1066 + 70) * 0.08 + kUpdateNs + 8 * 100 + 2 * 100, 0.01);
    EXPECT_EQ(result.findings_of("warning"), "");
  }
  const auto alone = at.run(kFromFile + flow("t", 0, 1, 1));
  EXPECT_EQ(alone["fabric.switches"], 1);
  EXPECT_THAT(alone.findings_of("warning"),
              AllOf(HasSubstr("a.net:7"), HasSubstr("no second subnet")));
  std::string unknown = dump_of(1) + dump_of(2);
  for (int end = 0; end < 2; ++end)
    unknown.replace(unknown.find("4xEDR", unknown.find("[9]")), 5, "4x???");
  at.write("unknown.net", unknown);
  EXPECT_THAT(
      refusal_of("fabric = { protocol = 'infiniband', topology = 'file', file = 'unknown.net' }",
                 at),
      HasSubstr("unknown.net:4"));
  EXPECT_THAT(refusal_of(kFromFile + "fabric.dump.again.file = 'a.net'", at),
              HasSubstr("is in another dump too"));
}

TEST(Routers, RewriteTheLocalHeaderInACapture) {
  const Workspace at;
  at.write("s.toml", kTwoSwitches + flow("t", 0, 3, 100));
  const auto seen_at = [&](const std::string& host) {
    EXPECT_EQ(at.shell("weft run s.toml --out out --capture " + host).exit_status, 0);
    return captured_fields(at,
                           "-e infiniband.lrh.slid -e infiniband.lrh.dlid -e infiniband.grh.hoplmt "
                           "-e infiniband.grh.dgid");
  };
  EXPECT_THAT(seen_at("host0"), ElementsAre("1,3,64,fec0::1:200:0:0:2", "3,1,63,fec0::200:0:0:1"));
  EXPECT_THAT(seen_at("host3"), ElementsAre("3,2,63,fec0::1:200:0:0:2", "2,3,64,fec0::200:0:0:1"));
}

TEST(Routers, WithPkeysWriteTheSameFilesOnAnyThreads) {
  const Workspace at;
  at.write("s.toml", kTwoTrees + R"(
    pkey.store = { full = [0, 31], limited = "all" }
    traffic.t = { pattern = "permutation", size = 10_000, transport = "uc" }
    traffic.u = { pattern = "incast", size = 5000, verify = true })");
  expect_same_however_run(at, "weft run s.toml", {"--partitions 3", "--threads 2"});
}

TEST(Routers, AndPkeysAreRefusedAtFlowLevelWhicheverLayerChoseIt) {
  const Workspace at;
  for (const std::string& scenario : {kTwoSwitches, kPlainLinks + "pkey.a.full = [0, 1]"}) {
    at.write("s.toml", scenario);
    EXPECT_THAT(at.shell("weft check s.toml --set fidelity=flow").err,
                HasSubstr("neither P_Keys nor routers"));
  }
}

TEST(Routers, CostALoneFlowNothingThatExplainCannotPlace) {
  const Workspace at;
  at.write("s.toml", kTwoSwitches + flow("t", 0, 2, 50 * 4096));
  const auto explained = test::flatten_json(at.shell("weft explain s.toml --json").out);
  for (const auto& [path, value] : explained) {
    if (path.size() > 3 && starts_with(path, "/causes/") && path.substr(path.size() - 3) == "/ns") {
      EXPECT_LT(std::abs(std::stod(value)), 50 * kUpdateNs + 1) << path;
    }
  }
  EXPECT_NEAR(std::stod(explained.at("/best_fct_ns")),
              (53 * 4162 + 4 * 16 + 4 * 70) * 0.08 + 8 * 100 + 2 * 100, 0.01);
}

TEST(Routers, EachSubnetMayFollowItsManagersTables) {
  const Workspace at;
  at.write("a.net", net_of("h0-s0 s0-s1 s0-s1 s1-r0 r0-s2 h1-s2"));
  // In the first subnet, host 0 has LID 1 and the router LID 2.
  at.write("a.lfts", R"(Unicast lids [0-2] of switch Lid 3 guid 0x0000000000000001 ('s0'):
0x0001 001 # a
0x0002 003 # b
Unicast lids [0-2] of switch Lid 4 guid 0x0000000000000002 ('s1'):
0x0001 001 # a
0x0002 003 # b
Unicast lids [0-2] of switch Lid 3 guid 0x0000000000000003 ('s2'):
0x0001 002 # a
0x0002 001 # b
)");
  const auto result = at.run(kFromFile + flow("t", 0, 1, 1),
                             {"fabric.routing_engine=file", "fabric.routes=a.lfts"});
  EXPECT_EQ(result.port("switch0", 3, "PortXmitPkts"), 1);
  EXPECT_EQ(result.port("switch1", 1, "PortXmitPkts"), 1);
  EXPECT_EQ(result.findings_of("warning"), "");
}

TEST(Routers, CarryNoTreeOfASubnet) {
  const Workspace at;
  at.write("a.net", net_of("h0-s0 s0-s1 s1-s2 s2-s3 h1-s3 s0-r0 s3-r0 r0-s4 h2-s4"));
  const auto result = at.run(kFromFile + R"(
    traffic.m = { pattern = "multicast", ranks = [0, 1], size = 100 }
    traffic.r = { pattern = "all_reduce", algorithm = "sharp", ranks = [0, 1], size = 128 })");
  EXPECT_EQ(result["multicast.received"], 1);
  EXPECT_EQ(result["reduction.trees"], 1);
  for (const int port : {1, 2, 3}) EXPECT_EQ(result.port("router0", port, "PortXmitPkts"), 0);
}

TEST(Routers, AreRefusedWhereTheyCannotWork) {
  EXPECT_THAT(refusal_of("fabric.subnets = 2"), HasSubstr("infiniband"));
  EXPECT_THAT(refusal_of(kTwoSwitches + "fabric.planes = 2"), HasSubstr("planes"));
  EXPECT_THAT(refusal_of(kTwoSwitches + "fidelity = 'flow'"), HasSubstr("fidelity"));
  EXPECT_THAT(refusal_of(kTwoSwitches + "traffic.m.pattern = 'multicast'"),
              HasSubstr("two subnets"));
  EXPECT_THAT(refusal_of(kTwoTrees + "fabric.leaves = 13\nfabric.hosts_per_leaf = 4000"),
              HasSubstr("49,151 LIDs"));
  EXPECT_THAT(said_of_net("h0-s0 s0-r0 r0-s1 h1-s1", "headroom s.toml"),
              HasSubstr("neither the global header nor a router's latency"));
}

}  // namespace weft
