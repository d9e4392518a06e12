#include <weft/wire/frame_codec.hpp>
#include <weft/wire/packet_frames.hpp>

#include "support/same_files.hpp"

namespace weft {
namespace {

// A full datagram: LRH, GRH, BTH, DETH, ICRC and VCRC; or Ethernet, IPv4, UDP, BTH, DETH, ICRC and
// FCS.
constexpr int kInfinibandFrame = 4096 + 8 + 40 + 12 + 8 + 4 + 2;
constexpr int kRoceFrame = 4096 + 14 + 20 + 8 + 12 + 8 + 4 + 4;
constexpr double kNsPerByte = 8.0 / 400;

const std::string kGroup = "link.rate = '400Gbps'\ntraffic.m.pattern = 'multicast'\n";
const std::string kOneSwitch = kGroup + "fabric.hosts = 8\n";
const std::string kLeafSpine =
    "fabric = { topology = 'leaf_spine', leaves = 3, spines = 2, hosts_per_leaf = 2 }\n";
const std::string kInfiniband = "fabric.protocol=infiniband";
const std::string kSharedBuffer = "switch.architecture=shared_buffer";

std::string of_packets(int count) { return fmt::format("traffic.m.size={}", count * 4096); }

/// Faults of the given kind, which block hosts 1 to 3 for the first 100 us.
std::string blocked_members(const char* kind) {
  std::string text;
  for (int host = 1; host <= 3; ++host)
    text += fmt::format("fault.f{0} = {{ kind = '{1}', host = {0}, duration = '100us' }}\n", host,
                        kind);
  return text;
}

/// The packets that each port sent, if it sent any.
std::vector<int> packets_by_port(const test::Run& result) {
  std::vector<int> counts;
  for (const test::CsvRow& port : result.ports) {
    if (const int count = std::stoi(port.at("PortXmitPkts")); count > 0) counts.push_back(count);
  }
  return counts;
}

class MulticastTree : public testing::TestWithParam<std::tuple<std::string, std::string>> {
 protected:
  static std::vector<std::string> design_and(const std::string& assignment) {
    return {"fabric.protocol=" + std::get<0>(GetParam()),
            "switch.architecture=" + std::get<1>(GetParam()), assignment};
  }
};

TEST_P(MulticastTree, HasEachLinkCrossedOnce) {
  const auto result =
      run(kGroup + "fabric = { topology = 'fat_tree', radix = 4 }\ntraffic.m.verify = true",
          design_and("traffic.m.size=20000"));
  // The tree has one uplink for each of the 16 hosts, 8 leaves and 4 pods. Each carries 5 packets.
  EXPECT_EQ(packets_by_port(result), std::vector<int>(16 + 8 + 4, 5));
  EXPECT_EQ(result["multicast.copies"], 5 * 14);
  EXPECT_EQ(result["multicast.received"], 15);
  EXPECT_EQ(result["data.checked_bytes"], 15 * 20000);
}

TEST_P(MulticastTree, CarriesLineRateToAllMembers) {
  const bool is_infiniband = std::get<0>(GetParam()) == "infiniband";
  const double each_ns = (is_infiniband ? kInfinibandFrame : kRoceFrame + 20) * kNsPerByte;
  const double more_ns = run(kOneSwitch, design_and(of_packets(110)))["time.end_ns"] -
                         run(kOneSwitch, design_and(of_packets(10)))["time.end_ns"];
  EXPECT_NEAR(more_ns, 100 * each_ns, each_ns / 2);
}

INSTANTIATE_TEST_SUITE_P(, MulticastTree,
                         testing::Combine(testing::Values("infiniband", "roce"),
                                          testing::Values("shared_buffer", "input_voq",
                                                          "input_fifo")));

TEST(MulticastUse, ReachesOnlyMembersFromEachSender) {
  const auto result = run(kGroup + kLeafSpine + "traffic.m.ranks = [5, 0, 1]",
                          {of_packets(4), "traffic.m.senders=2"});
  const std::vector<double> expected{4, 8, 0, 0, 0, 4};
  for (std::size_t host = 0; host < expected.size(); ++host)
    EXPECT_EQ(result.port(fmt::format("host{}", host), 0, "PortRcvPkts"), expected[host]);
  EXPECT_EQ(result["packets.data_hops"], 8 * (3 + 2));
  EXPECT_EQ(result.flows.at(0).at("dst"), "1000000");
}

TEST(MulticastUse, SpreadsGroupsOverSpinesAndKeepsToOnePlane) {
  const auto result = run(kGroup + kLeafSpine + "traffic.n = { pattern = 'multicast', size = 1 }",
                          {"traffic.m.size=1", "fabric.planes=2"});
  std::map<std::string, int> sent;
  for (const test::CsvRow& port : result.ports) {
    if (port.at("device").find("spine") != std::string::npos)
      sent[port.at("device")] += std::stoi(port.at("PortXmitPkts"));
  }
  std::multiset<int> counts;
  for (const auto& entry : sent) counts.insert(entry.second);
  EXPECT_THAT(counts, ElementsAre(0, 0, 2, 2));
  EXPECT_EQ(result["multicast.received"], 10);
}

/// A packet that leaves on a faster link waits for its tail. At equal rates it cuts through.
TEST(MulticastUse, WorksOnOmniPath) {
  for (const char* rate : {"100Gbps", "25Gbps"}) {
    const auto result =
        run(kLeafSpine + R"(
        traffic.m = { pattern = "multicast", size = 30000, verify = true }
        override.sender.match = "host0")",
            {"fabric.protocol=omni_path", "link.rate=100Gbps", "switch.forwarding=cut_through",
             fmt::format("override.sender.link.rate={}", rate)});
    EXPECT_EQ(packets_by_port(result), std::vector<int>(6 + 3, 3));
    EXPECT_EQ(result["data.checked_bytes"], 5 * 30000);
  }
}

TEST(MulticastUse, SendsMoreDatagramsThanItsSendQueueHolds) {
  const auto result = run(kGroup + "fabric.topology = 'direct'\nlink.mtu = 4",
                          {"traffic.m.size=17000", "traffic.m.verify=true"});
  EXPECT_EQ(result["packets.data_hops"], 4250);
  EXPECT_EQ(result["data.checked_bytes"], 17000);
}

/// A receiver that kept one bit for each of these datagrams would need 512 MiB.
TEST(MulticastUse, TakesNoMemoryForDatagramsThatAreNeverSent) {
  const auto result = run(kOneSwitch, {"traffic.m.size=16TiB", "stop=2us"});
  EXPECT_EQ(result["multicast.missed"], 7);
  EXPECT_THAT(result.out, HasSubstr("MiB to simulate"));
}

TEST(MulticastMemory, BlockedMembersHoldOneCopysCells) {
  const auto result =
      run(kOneSwitch + blocked_members("pause_storm"),
          {of_packets(20), "traffic.m.start=5us", "switch.buffer.cell=256B", kSharedBuffer});
  EXPECT_EQ(result["buffer.peak_bytes"], 20 * divide_up(kRoceFrame, 256) * 256);
  EXPECT_EQ(result["multicast.received"], 7);
  EXPECT_GT(result["time.end_ns"], 100'000);
}

TEST(MulticastMemory, BlockedMembersHoldTheSendersCredits) {
  constexpr int kBlocksPerPacket = (kInfinibandFrame + 63) / 64;
  const auto result =
      run(kOneSwitch + blocked_members("slow_host"),
          {kInfiniband, kSharedBuffer, of_packets(100), "stop=90us", "expect.status=stopped",
           fmt::format("switch.credits.lane_buffer={}", 10 * kBlocksPerPacket * 64),
           fmt::format("hca.receive_buffer={}", 3 * kBlocksPerPacket * 64)});
  EXPECT_EQ(result["buffer.peak_bytes"], 10 * kBlocksPerPacket * 64);
  EXPECT_EQ(result.port("switch0", 1, "PortXmitPkts"), 3);
  EXPECT_EQ(result.port("host0", 0, "PortXmitPkts"), 3 + 10);
  EXPECT_EQ(result.port("switch0", 7, "PortXmitPkts"), 3 + 10);
  EXPECT_EQ(result["multicast.missed"], 7);
}

TEST(MulticastMemory, ASlowLossyMemberLosesOnlyItsOwnCopies) {
  for (const char* policy : {"dynamic", "abm", "reverie", "occamy", "push_out"}) {
    SCOPED_TRACE(policy);
    std::vector<std::string> keys{of_packets(100), "switch.pfc.enabled=false",
                                  "switch.buffer.slices=1",
                                  fmt::format("switch.buffer.policy={}", policy)};
    const bool has_thresholds = std::string(policy) != "push_out";
    keys.emplace_back(has_thresholds ? "switch.buffer.size=1MiB" : "switch.buffer.size=128KiB");
    if (has_thresholds)
      keys.insert(keys.end(), {"switch.buffer.alpha=none", "switch.buffer.egress_limit=64KiB"});
    const auto result =
        run(kOneSwitch + "override.slow = { match = 'host3', link.rate = '25Gbps' }", keys);
    EXPECT_EQ(result["multicast.received"], 6);
    EXPECT_EQ(result["multicast.missed"], 1);
    EXPECT_EQ(result["drops.total"], 100 - result.port("host3", 0, "PortRcvPkts"));
  }
}

TEST(MulticastFaults, ATreeIsLaidAgainRoundALinkThatIsDown) {
  const std::string scenario = kGroup + kLeafSpine + R"(
      fault.cut = { kind = "link_down", link = ["leaf1", "spine0"], reroute_delay = "10us" })";
  const auto before = run(scenario, {of_packets(3), "traffic.m.start=1us"});
  EXPECT_EQ(before["drops.link_down"], 3);
  EXPECT_EQ(before["multicast.missed"], 2);
  const auto after = run(scenario, {of_packets(3), "traffic.m.start=11us"});
  EXPECT_EQ(after["multicast.received"], 5);
  EXPECT_EQ(packets_by_port(after), std::vector<int>(6 + 3, 3));
}

TEST(MulticastFaults, MembersThatAreCutOffKeepATreeOfTheirOwn) {
  const auto result = run(kGroup + kLeafSpine + R"(
      fault.a = { kind = "link_down", link = ["leaf0", "spine0"], reroute_delay = "1us" }
      fault.b = { kind = "link_down", link = ["leaf0", "spine1"], reroute_delay = "1us" })",
                          {of_packets(1), "traffic.m.start=2us", "traffic.m.senders=all"});
  EXPECT_EQ(result["multicast.received"], 2 * 1 + 4 * 3);
  EXPECT_EQ(result["drops.total"], 0);
}

/// Host 2's link is slower, so its copy is still waiting when the others have cut through.
TEST(MulticastFaults, ABadCrcSpoilsEveryCopy) {
  for (const char* architecture : {"shared_buffer", "input_voq"}) {
    const auto result = run(kOneSwitch + R"(
        override.bad = { match = "host0", link.loss = 0.2 }
        override.slow = { match = "host2", link.rate = "100Gbps" })",
                            {of_packets(60), "switch.forwarding=cut_through",
                             fmt::format("switch.architecture={}", architecture),
                             "switch.pipeline.route_cycles=1", "switch.preset=ideal"});
    const double lost = result.port("switch0", 0, "PortRcvErrors");
    EXPECT_GT(lost, 0);
    for (int host = 1; host < 8; ++host) {
      const std::string name = fmt::format("host{}", host);
      EXPECT_EQ(result.port(name, 0, "drops_link_loss"), lost) << name;
      EXPECT_EQ(result.port(name, 0, "PortRcvPkts"), 60 - lost) << name;
    }
  }
}

/// Static routes in a ring avoid a loop by never passing through one particular switch. But the
/// shallowest trees for the five pairs of switches two hops apart pass through every switch.
TEST(MulticastFaults, TreesThatCloseALoopAreReported) {
  const Workspace workspace;
  std::string ring;
  std::string groups;
  for (int index = 0; index < 5; ++index) {
    ring += fmt::format("Hca 1 \"h{0}\"\n\nSwitch 3 \"s{0}\"\n[1] \"h{0}\"[1]\n[2] \"s{1}\"[3]\n\n",
                        index, (index + 1) % 5);
    groups += fmt::format("traffic.g{0} = {{ pattern = 'multicast', ranks = [{0}, {1}] }}\n", index,
                          (index + 2) % 5);
  }
  workspace.write("ring.net", ring);
  const std::string fabric =
      "fabric = { protocol = 'infiniband', topology = 'file', file = 'ring.net' }\n";
  workspace.write("all.toml", fabric + groups);
  workspace.write("one.toml", fabric + "traffic.g = { pattern = 'multicast', ranks = [0, 1] }");
  EXPECT_THAT(workspace.shell("weft check all.toml 2>&1").out, HasSubstr("multicast closes a"));
  const auto one = workspace.shell("weft check one.toml 2>&1");
  EXPECT_EQ(one.exit_status, 0);
  EXPECT_THAT(one.out, Not(HasSubstr("loop")));
}

TEST(MulticastFaults, ATreeInATorusCrossesNoDateline) {
  const auto result = run(kGroup + "fabric = { topology = 'torus', dimensions = [6] }",
                          {kInfiniband, of_packets(2), "fabric.hosts_per_switch=1"});
  EXPECT_EQ(result.findings_of("loop"), "");
  EXPECT_EQ(packets_by_port(result), std::vector<int>(6 + 5, 2));
}

/// Groups of all hosts and of a few, which the shallowest trees would join in a loop.
const std::string kGroupsInAGrid = R"(
    fabric.protocol = "infiniband"
    traffic.a = { pattern = "multicast" }
    traffic.b = { pattern = "multicast" }
    traffic.c = { pattern = "multicast", ranks = [1, 6, 11] }
    traffic.d = { pattern = "multicast", ranks = [2, 4, 13, 15] }
)";

/// The output of `weft check`, including its warnings.
std::string check_of(const std::string& scenario) {
  const Workspace workspace;
  workspace.write("s.toml", scenario);
  const auto outcome = workspace.shell("weft check s.toml 2>&1");
  EXPECT_EQ(outcome.exit_status, 0) << outcome.out;
  return outcome.out;
}

TEST(MulticastFaults, TreesInAGridCloseNoLoop) {
  for (const char* topology : {"mesh", "torus"}) {
    for (const char* sizes : {"[4, 4]", "[5, 6]", "[3, 4, 5]", "[2, 2, 4]", "[4, 1, 4]"}) {
      EXPECT_THAT(check_of(kGroupsInAGrid + fmt::format("fabric.topology = '{}'\n"
                                                        "fabric.dimensions = {}\n"
                                                        "fabric.parallel_links = 2",
                                                        topology, sizes)),
                  Not(HasSubstr("loop")));
    }
  }
}

/// The middle of a 4 by 4 grid is the row of switches 4 to 7.
TEST(MulticastFaults, ATreeInAGridChangesColumnOnlyInTheMiddle) {
  const auto result = run(kGroup + "fabric.topology = 'mesh'\ntraffic.m.ranks = [12, 13]",
                          {kInfiniband, of_packets(1)});
  EXPECT_EQ(result["packets.data_hops"], 2 + (2 + 1 + 2));
}

TEST(MulticastFaults, TreesGoRoundABrokenRingWithoutALoop) {
  for (const char* link : {"['switch5', 'switch6']", "['switch9', 'switch13']"}) {
    const std::string scenario =
        kGroupsInAGrid + "fabric.topology = 'torus'\n" +
        "fault.cut = { kind = 'link_down', reroute_delay = '1us', link = " + link + " }";
    std::vector<std::string> keys;
    for (const char group : {'a', 'b', 'c', 'd'})
      keys.insert(keys.end(), {fmt::format("traffic.{}.size=1", group),
                               fmt::format("traffic.{}.start=2us", group)});
    const auto result = run(scenario, keys);
    EXPECT_EQ(result.findings_of("loop"), "");
    EXPECT_EQ(result["multicast.received"], 15 + 15 + 2 + 3);
  }
}

TEST(MulticastFaults, ATreeLeavesTheMiddleOfAMeshThatIsCutThere) {
  const auto result = run(kGroup + R"(
      fabric.topology = "mesh"
      fault.cut = { kind = "link_down", link = ["switch5", "switch6"], reroute_delay = "1us" })",
                          {kInfiniband, of_packets(1), "traffic.m.start=2us"});
  EXPECT_EQ(result["multicast.received"], 15);
}

/// With both links down, no core reaches every leaf by going only down, so a tree must go down and
/// then up again.
TEST(MulticastFaults, ALoopThatFaultsBringIsReported) {
  const std::string scenario = kGroup + R"(
      fabric = { protocol = "infiniband", topology = "fat_tree", radix = 4 }
      traffic.n.pattern = "multicast"
      fault.a = { kind = "link_down", link = ["leaf0", "spine0"], duration = "20us", reroute_delay = "1us" }
      fault.b = { kind = "link_down", link = ["leaf2", "spine3"], reroute_delay = "1us", start = )";
  EXPECT_THAT(check_of(scenario + "'5us' }"), HasSubstr("change at 6 us, multicast closes"));
  EXPECT_THAT(check_of(scenario + "'30us' }"), Not(HasSubstr("loop")));
}

TEST(MulticastUse, WarnsThatItHasNoCongestionControl) {
  const std::string scenario = kOneSwitch + "hca.congestion = 'timely'\n";
  EXPECT_THAT(check_of(scenario), HasSubstr("no congestion control; remove it"));
  EXPECT_THAT(check_of(scenario + "traffic.u.size = 1"), Not(HasSubstr("datagrams")));
}

const std::string kJob =
    "traffic.j = { algorithm = 'multicast', size = '96KiB', chunk = '8KiB', verify = true }\n";

TEST(MulticastCollectives, SendEachBlockOnceAndGiveARingsBytes) {
  for (const char* pattern : {"traffic.j.pattern=broadcast", "traffic.j.pattern=all_gather"}) {
    const auto result = run(kJob + kLeafSpine, {pattern, kInfiniband});
    EXPECT_EQ(result["traffic.j.sent_bytes"], 96 * 1024);
    EXPECT_EQ(result["packets.data_hops"], 24 * (6 + 3));
    EXPECT_EQ(result["data.checked_bytes"], 6 * 96 * 1024);
    EXPECT_EQ(
        result["traffic.j.result_digest"],
        run(kJob + kLeafSpine, {pattern, "traffic.j.algorithm=ring"})["traffic.j.result_digest"]);
  }
}

TEST(MulticastCollectives, HaveAGroupForEachRail) {
  const auto result = run(kJob + "fabric = { topology = 'rail', servers = 3, gpus_per_server = 2 }",
                          {"traffic.j.pattern=all_gather"});
  EXPECT_EQ(result["packets.data_hops"], 24 * 3);
  EXPECT_EQ(result["data.checked_bytes"], 6 * 96 * 1024);
}

TEST(MulticastCollectives, StallIfTheyLoseADatagram) {
  const auto result =
      run_stalling(kJob + kLeafSpine, {"traffic.j.pattern=broadcast", "link.loss=0.1"});
  EXPECT_THAT(result.findings_of("stall"), HasSubstr("multicast does not repeat"));
  EXPECT_GT(result["multicast.missed"], 0);
}

TEST(MulticastFrames, HaveTheirGroupsAddressesAndComeBack) {
  Message message{2, kFirstMulticastGroup + 0x105, 4096};
  message.operation = Operation::kSend;
  message.transport = ServiceType::kDatagram;
  for (const Protocol protocol : {Protocol::kInfiniband, Protocol::kRoce}) {
    const Framing framing{protocol};
    Packet packet = framing.packet_of(message, 0);
    packet.destination = message.destination;
    packet.queue_pair = kMulticastQueuePair;
    const RdmaFrame frame = frame_of(packet, framing, 0);
    EXPECT_EQ(frame.transport.queue_pair, 0xFFFFFFU);
    if (framing.is_infiniband()) {
      EXPECT_EQ(packet.frame_bytes, kInfinibandFrame);
      EXPECT_EQ(std::get<LocalRouteHeader>(frame.network).destination_lid, 0xC105);
      EXPECT_EQ(frame.global.value().destination.subnet_prefix >> 48, 0xFF12U);
    } else {
      EXPECT_EQ(packet.frame_bytes, kRoceFrame);
      EXPECT_EQ(std::get<RoceHeaders>(frame.network).destination_ip, 0xEF010105U);
      EXPECT_EQ(std::get<RoceHeaders>(frame.network).destination_mac, 0x01005E010105U);
    }
    const PacketHeaders back = headers_of(frame, framing, 4).value();
    EXPECT_EQ(std::tie(back.destination, back.queue_pair, back.frame_bytes),
              std::tie(packet.destination, packet.queue_pair, packet.frame_bytes));
  }
}

TEST(MulticastFrames, KeepTheirGroupsMacAddressInACapture) {
  const Workspace workspace;
  workspace.write("s.toml", kOneSwitch + "traffic.m.size = 100");
  ASSERT_EQ(workspace.shell("weft run s.toml --capture host1 --out out").exit_status, 0);
  EXPECT_THAT(workspace.read("out/capture.pcap"), HasSubstr(std::string("\1\0\x5E\1\0\0", 6)));
}

TEST(MulticastUse, GivesTheSameFilesHoweverItIsCut) {
  const Workspace workspace;
  workspace.write("s.toml", kGroup + kJob + kLeafSpine + "traffic.i = { size = '40KB' }");
  expect_same_however_run(
      workspace,
      "weft run s.toml --set traffic.j.pattern=all_gather --set traffic.m.size=50KB "
      "--set traffic.m.senders=3 --set fabric.protocol=infiniband",
      {"--partitions 3", "--threads 2"});
}

TEST(MulticastUse, IsNamedWhereItHoldsUpAFlowAndIsNotFollowed) {
  const Workspace workspace;
  workspace.write("s.toml", kGroup + kLeafSpine + R"(
      traffic.m.size = "200KB"
      traffic.u = { pattern = "flows", flows = [{ src = 2, dst = 5, size = "200KB" }] })");
  EXPECT_THAT(workspace.shell("weft explain s.toml").out, HasSubstr("host0 to multicast group 0"));
  const auto refused = workspace.shell("weft explain s.toml --flow 0");
  EXPECT_EQ(refused.exit_status, 2);
  EXPECT_THAT(refused.err, HasSubstr("flow 0 is a multicast"));
}

TEST(MulticastUse, IsRefusedWhereItCannotWork) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"fidelity = 'flow'", "multicast needs packets"},
      {"fabric.protocol = 'ultra_ethernet'", "needs RDMA's datagrams"},
      {"traffic.m.transport = 'rc'", "only datagrams"},
      {"traffic.m.op = 'write'", "only be a send"},
      {"traffic.m.op = 'fetch_add'", "cannot be multicast"},
      {"traffic.m.senders = 9", "only 8 members"},
      {"server = { gpus = 2, gpus_per_adapter = 2 }", "an adapter of their own"},
      {"fabric.protocol = 'infiniband'\nlink.multicast = false", "set link.multicast = true"},
      {"fabric.protocol = 'infiniband'\nswitch.credits.lane_buffer = 4160", "lane_buffer"},
      {"traffic.j = { pattern = 'all_reduce', algorithm = 'multicast' }",
       "no all_reduce by multicast"},
      {"traffic.j = { pattern = 'training', algorithm = 'multicast' }", "no broadcast or"}};
  const Workspace workspace;
  for (const auto& [lines, message] : cases) {
    workspace.write("s.toml", kOneSwitch + lines);
    const auto outcome = workspace.shell("weft check s.toml");
    EXPECT_EQ(outcome.exit_status, 2) << lines;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace weft
