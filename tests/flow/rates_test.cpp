// Lone messages at flow level: their rates, their paths, and faults.

#include "levels.hpp"

namespace weft {
namespace {

using test::flows_over_packets;
using test::run_at;
using test::run_flows;

/// With almost no headers a link carries 50 B per nanosecond, so 50 MB take one millisecond.
const std::string kBareLinks = "link = { rate = '400Gbps', overhead = '1B' }\n";
const std::string kTwoLeaves =
    "fabric = { topology = 'leaf_spine', leaves = 2, spines = 4, hosts_per_leaf = 4 }\n";
const std::string kAcrossLeaves = "traffic.t = { pattern = 'shift', offset = 4, size = '50MB' }\n";
constexpr double kMillisecondNs = 1e6;
/// The tolerance, which covers a path's latency and the solver's error of 0.1% in a rate.
constexpr double kSlackNs = 5e3;

double fct_ns(const test::Run& run, int source) {
  for (const test::CsvRow& row : run.flows) {
    if (std::stoi(row.at("src")) == source) return std::stod(row.at("fct_ns"));
  }
  throw std::out_of_range("no flow is from that host");
}

TEST(FlowRates, ALoneFlowTakesWhatItsPacketsWould) {
  for (const char* protocol : {"roce", "infiniband", "ultra_ethernet"}) {
    for (const char* size : {"1KiB", "1MiB"}) {
      const std::string toml = fmt::format(
          "fabric = {{ protocol = '{}', topology = 'fat_tree', radix = 4 }}\n"
          "traffic.t = {{ pattern = 'flows', flows = [{{ src = 0, dst = 15, size = '{}' }}] }}",
          protocol, size);
      EXPECT_NEAR(flows_over_packets(toml), 1, 0.02) << toml;
    }
  }
}

TEST(FlowRates, AreMaxMinFair) {
  // Three flows each get a third of host 0's link. Host 1's second flow gets the remaining two
  // thirds of host 1's link.
  const auto run = run_flows(kBareLinks + R"(traffic.t = { pattern = "flows", flows = [
      { src = 1, dst = 0, size = "50MB" }, { src = 2, dst = 0, size = "50MB" },
      { src = 3, dst = 0, size = "25MB" }, { src = 1, dst = 4, size = "40MB" }] })");
  EXPECT_NEAR(std::stod(run.flows.front().at("fct_ns")), 1.2 * kMillisecondNs, kSlackNs);
  EXPECT_NEAR(fct_ns(run, 3), 1.5 * kMillisecondNs, kSlackNs);
  EXPECT_NEAR(fct_ns(run, 2), 2.5 * kMillisecondNs, kSlackNs);
  EXPECT_NEAR(run.port("switch0", 0, "busy_ns"), 2.5 * kMillisecondNs, kSlackNs);
  EXPECT_NEAR(run.port("switch0", 0, "PortXmitData"), 125e6 / 4, 20e3);
}

TEST(FlowRates, PayForHeadersAndAcknowledgements) {
  // A packet of 256 B has 82 B more on the wire, and its acknowledgement takes 86 B.
  const auto run = run_flows("link.mtu = 256\ntraffic.t = { pattern = 'shift', size = '12.8MB' }");
  EXPECT_NEAR(run["fct.max_ns"], 50'000 * (256 + 82 + 86) / 50.0, 1500);
}

TEST(FlowRates, AreCappedByTheHostSide) {
  const std::string toml = "traffic.t = { pattern = 'shift', size = '4MiB' }";
  const double free_ns = run_flows(toml)["time.end_ns"];
  for (const std::vector<std::string>& keys :
       std::vector<std::vector<std::string>>{{"hca.pcie.generation=4"},
                                             {"hca.pcie.tags=32", "hca.pcie.read_latency=1us"},
                                             {"hca.memory=gpu_direct", "hca.gpu.rate=100Gbps"},
                                             {"traffic.t.load=0.25"}}) {
    EXPECT_GT(run_flows(toml, keys)["time.end_ns"], 1.9 * free_ns) << keys.front();
    EXPECT_NEAR(flows_over_packets(toml, keys), 1, 0.02) << keys.front();
  }
  EXPECT_NEAR(flows_over_packets("hca.preset = 'connectx7'\n"
                                 "traffic.t = { pattern = 'bandwidth', size = '64B' }"),
              1, 0.02);
  EXPECT_NEAR(
      flows_over_packets("hca.preset = 'connectx7'\nlink.length = '500m'\n"
                         "traffic.t = { pattern = 'bandwidth', op = 'read', size = '4KiB' }"),
      1, 0.1);
}

TEST(FlowRates, FollowClassWeightsAndNotTheNumberOfFlows) {
  const std::string toml = kBareLinks + R"(
    traffic.few = { pattern = "flows", priority = 1, flows = [{ src = 1, dst = 0, size = "75MB" }] }
    traffic.many = { pattern = "flows", priority = 2, flows = [
      { src = 2, dst = 0, size = "50MB" }, { src = 3, dst = 0, size = "50MB" }] })";
  const auto few_ms = [&](const std::vector<std::string>& keys) {
    const auto run = run_flows(toml, keys);
    EXPECT_NEAR(run["time.end_ns"], 3.5 * kMillisecondNs, 0.01 * kMillisecondNs);
    return run["traffic.few.fct.max_ns"] / kMillisecondNs;
  };
  EXPECT_NEAR(few_ms({}), 3, 0.01);
  EXPECT_NEAR(few_ms({"link.qos.weights=[1, 3, 1, 1, 1, 1, 1, 1]"}), 2, 0.01);
  EXPECT_NEAR(few_ms({"link.qos.strict=[1]"}), 1.5, 0.01);
  EXPECT_NEAR(few_ms({"fabric.protocol=infiniband", "link.qos.low=1:192,2:64"}), 2, 0.01);
}

TEST(FlowPaths, AreThoseOfThePacketsTablesAndHashes) {
  for (const char* keys :
       {"fabric.protocol = 'roce'\nhca.congestion = 'none'", "fabric.protocol = 'infiniband'",
        "fabric.planes = 2\nhca.congestion = 'none'"}) {
    const std::string toml = fmt::format(
        "{}\nfabric.topology = 'fat_tree'\nfabric.radix = 4\nlink.overhead = '1B'\n"
        "traffic.t = {{ pattern = 'permutation', size = '256KiB' }}",
        keys);
    const auto flows = run_flows(toml);
    const auto packets = run_at("packet", toml);
    ASSERT_EQ(flows.ports.size(), packets.ports.size());
    for (std::size_t port = 0; port < flows.ports.size(); ++port) {
      // A flow is 65,536 words of 4 B. The tolerance covers InfiniBand's credit updates, a few
      // hundred words, which only the packet level has.
      EXPECT_NEAR(std::stod(flows.ports[port].at("PortXmitData")),
                  std::stod(packets.ports[port].at("PortXmitData")), 2000)
          << keys << ", port " << port;
    }
  }
}

TEST(FlowPaths, AreSpreadByAdaptiveRoutingAndSpraying) {
  for (const char* key :
       {"switch.routing.policy=adaptive", "switch.routing.policy=spray", "hca.paths=oblivious"}) {
    // A leaf's four hosts share two uplinks, so each flow gets half of its link's rate.
    const auto run = run_flows(kBareLinks + R"(
      fabric = { topology = "fat_tree", radix = 4, oversubscription = 2 }
      traffic.t = { pattern = "shift", offset = 16, size = "50MB" })",
                               {key});
    EXPECT_NEAR(run["fct.min_ns"], 2 * kMillisecondNs, kSlackNs) << key;
    EXPECT_NEAR(run["fct.max_ns"], 2 * kMillisecondNs, kSlackNs) << key;
    EXPECT_NEAR(run["routing.imbalance"], 1, 1e-6) << key;
    EXPECT_NEAR(run.port("core3", 0, "busy_ns"), 2 * kMillisecondNs, kSlackNs) << key;
  }
  const auto planes = run_flows(kBareLinks + kTwoLeaves + kAcrossLeaves,
                                {"fabric.planes=4", "hca.paths=oblivious"});
  EXPECT_NEAR(planes["fct.max_ns"], kMillisecondNs / 4, kSlackNs);
}

TEST(FlowPaths, CarryWhatUltraEthernetsPacketsDoWhenTheyAreFull) {
  const std::string toml = R"(
    fabric = { protocol = "ultra_ethernet", topology = "leaf_spine", leaves = 3, spines = 3, hosts_per_leaf = 6 }
    traffic.t = { pattern = "shift", offset = 6, size = "8MiB" })";
  EXPECT_NEAR(flows_over_packets(toml), 1, 0.1);
  EXPECT_NEAR(
      flows_over_packets(
          toml +
          "\nfault.f = { kind = 'link_degrade', link = ['leaf0', 'spine0'], rate = '200Gbps' }"),
      1, 0.1);
}

TEST(FlowFaults, ASlowLinkCostsAsMuchAsItsPacketsCannotAvoid) {
  const std::string toml =
      kBareLinks + kTwoLeaves + kAcrossLeaves +
      "fault.f = { kind = 'link_degrade', link = ['leaf0', 'spine0'], rate = '100Gbps' }";
  EXPECT_NEAR(run_flows(toml, {"switch.routing.policy=adaptive"})["fct.max_ns"],
              4 / 3.25 * kMillisecondNs, kSlackNs);
  EXPECT_NEAR(run_flows(toml, {"switch.routing.policy=spray"})["fct.max_ns"], 4 * kMillisecondNs,
              kSlackNs);
  // During the 0.4 ms fault the flows run at a quarter of their rate, and so lose 0.3 ms.
  EXPECT_NEAR(run_flows(toml, {"switch.routing.policy=spray", "fault.f.start=0.1ms",
                               "fault.f.duration=0.4ms"})["fct.max_ns"],
              1.3 * kMillisecondNs, kSlackNs);
}

TEST(FlowFaults, APathIsNoFasterThanItsSlowestLink) {
  // Each of the two spines has one link of 10 Gb/s: spine0 to leaf0, and spine1 to leaf1.
  const auto run = run_flows(kBareLinks + kTwoLeaves + kAcrossLeaves + R"(
    fault.a = { kind = "link_degrade", link = ["leaf0", "spine0"], rate = "10Gbps" }
    fault.b = { kind = "link_degrade", link = ["leaf1", "spine1"], rate = "10Gbps" })",
                             {"switch.routing.policy=adaptive", "fabric.spines=2"});
  EXPECT_NEAR(run["goodput_gbps"], 2 * 20, 0.1);
  EXPECT_NEAR(run.port("spine0", 1, "PortXmitData"), run.port("spine0", 0, "PortRcvData"), 1);
}

TEST(FlowFaults, TheSwitchBeforeASlowLinkIsTheContendedOne) {
  const auto run = run_flows(kBareLinks + kTwoLeaves + R"(switch.routing.policy = "spray"
    traffic.t = { pattern = "flows", flows = [{ src = 0, dst = 4 }, { src = 1, dst = 5 }] }
    fault.f = { kind = "link_degrade", link = ["leaf1", "spine2"], rate = "50Gbps" })");
  EXPECT_THAT(run.words.at("contention.moments.switch"), ElementsAre("spine2"));
  EXPECT_THAT(run.findings_of("warning"),
              HasSubstr("leaf0 spreads flows over paths of unlike rates"));
}

TEST(FlowFaults, ALinkThatIsDownStopsItsFlowsUntilTheRoutesFollow) {
  const std::string toml = kBareLinks + kTwoLeaves + R"(
    traffic.t = { pattern = "flows", flows = [{ src = 0, dst = 4, size = "50MB" }] }
    fault.a = { kind = "link_down", link = ["leaf0", "spine0"], start = "0.5ms", reroute_delay = "0.2ms" }
    fault.b = { kind = "link_down", link = ["leaf0", "spine1"], start = "0.5ms", reroute_delay = "0.2ms" }
    fault.c = { kind = "link_down", link = ["leaf0", "spine2"], start = "0.5ms", reroute_delay = "0.2ms" })";
  const auto run = run_flows(toml, {"switch.routing.policy=static"});
  ASSERT_NEAR(run.port("leaf0", 7, "PortXmitData"), 25e6 / 4, 5e3)
      << "it began on a link that fails";
  EXPECT_NEAR(run["fct.max_ns"], 1.2 * kMillisecondNs, kSlackNs);
  EXPECT_EQ(run["routing.reroutes"], 1);
  EXPECT_NEAR(run_flows(toml, {"switch.routing.policy=adaptive"})["fct.max_ns"], kMillisecondNs,
              kSlackNs);
}

TEST(FlowFaults, AFlowThatIsCutOffFailsAfterItsRetries) {
  const std::string toml = kBareLinks + R"(
    hca = { ack_timeout = "1ms", retries = 2 }
    traffic.t = { pattern = "flows", flows = [{ src = 0, dst = 1, size = "50MB" }] }
    fault.f = { kind = "link_down", link = ["host1", "switch0"], start = "0.5ms" })";
  const auto run = run_at("flow", toml, {}, Ending::kFails);
  EXPECT_EQ(run["flows.failed"], 1);
  EXPECT_NEAR(run["time.end_ns"], 3.5 * kMillisecondNs, kSlackNs);
  EXPECT_NEAR(run_flows(toml, {"fault.f.duration=2ms", "fault.f.reroute_delay=0us"})["fct.max_ns"],
              3 * kMillisecondNs, kSlackNs);
}

TEST(FlowFaults, ASlowHostHoldsItsFlows) {
  const auto run = run_flows(kBareLinks + R"(
    traffic.t = { pattern = "flows", flows = [{ src = 0, dst = 1, size = "50MB" }] }
    fault.f = { kind = "slow_host", host = 1, duration = "1ms", rate = "100Gbps" })");
  EXPECT_NEAR(run["fct.max_ns"], 1.75 * kMillisecondNs, kSlackNs);
}

TEST(FlowRates, CountTowardsGoodputBeforeTheirFlowsEnd) {
  // The flows share the link until flow a ends at 0.4 ms. After the warm-up, flow b therefore has
  // 0.2 ms at half rate and 0.8 ms at full rate.
  const auto run = run_flows(kBareLinks + R"(warmup = "0.2ms"
    stop = "1.2ms"
    traffic.a = { pattern = "flows", flows = [{ src = 1, dst = 0, size = "10MB" }] }
    traffic.b = { pattern = "flows", flows = [{ src = 2, dst = 0, size = "1GB" }] })");
  EXPECT_EQ(run.status, "stopped");
  EXPECT_NEAR(run["goodput_gbps"], 400, 1);
  EXPECT_NEAR(run["traffic.b.goodput_gbps"], 0.2 * 200 + 0.8 * 400, 1);
}

TEST(Contention, ListsTheWorstMomentFirst) {
  const auto run = run_flows(kBareLinks + kTwoLeaves + R"(switch.routing.policy = "adaptive"
    traffic.early = { pattern = "flows", flows = [
      { src = 5, dst = 4, size = "10MB" }, { src = 6, dst = 4, size = "10MB" }] }
    traffic.late = { pattern = "incast", senders = 3, size = "10MB", start = "1ms" })");
  EXPECT_THAT(run.words.at("contention.moments.switch"), ElementsAre("leaf0", "leaf1"));
  const auto& worst = run.tables.at("contention.moments").front();
  EXPECT_EQ(worst.at("from_us"), 1000);
  EXPECT_NEAR(worst.at("to_us"), 1600, 0.5);
  EXPECT_NEAR(worst.at("overload"), 3, 1e-3);
  // an excess of two links' rate for 100 us
  EXPECT_NEAR(worst.at("backlog_bytes"), 2 * 50 * 100'000, 5e3);
  EXPECT_NEAR(run.tables.at("contention.switches").back().at("contended_us"), 400, 0.5);
  EXPECT_EQ(run["contention.switches"], 2);
}

TEST(Contention, IsNotFoundWhereSendersShareTheirOwnLinks) {
  const auto run = run_flows(kBareLinks + R"(
    traffic.a = { pattern = "shift", offset = 1, size = "5MB" }
    traffic.b = { pattern = "shift", offset = 2, size = "5MB" })");
  EXPECT_EQ(run["contention.switches"], 0);
  EXPECT_NEAR(run["contention.overload"], 1, 1e-3);
  EXPECT_EQ(run.findings_of("warning"), "");
}

TEST(Contention, WarnsOfWhatSharingLeavesOut) {
  const std::string incast = kTwoLeaves + "traffic.t = { pattern = 'incast', senders = 3 }\n";
  const auto warnings = [](const std::string& toml, const std::vector<std::string>& keys) {
    return run_flows(toml, keys).findings_of("warning");
  };
  EXPECT_THAT(warnings(incast, {"hca.congestion=dcqcn"}), HasSubstr("under dcqcn"));
  EXPECT_EQ(warnings(incast, {"hca.congestion=none"}), "");
  EXPECT_THAT(warnings(incast, {"hca.congestion=none", "traffic.t.size=8KiB"}),
              HasSubstr("short messages"));
  const std::string victim =
      incast + "traffic.v = { pattern = 'flows', flows = [{ src = 1, dst = 5 }] }";
  EXPECT_THAT(warnings(victim, {"hca.congestion=none"}), HasSubstr("Head-of-line blocking"));
  EXPECT_THAT(warnings(victim, {"hca.congestion=none", "switch.pfc.enabled=false"}),
              AllOf(HasSubstr("would be dropped"), testing::Not(HasSubstr("Head-of-line"))));
}

}  // namespace
}  // namespace weft
