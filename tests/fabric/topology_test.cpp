#include <set>

#include <weft/base/random.hpp>
#include <weft/fabric/fabric_plan.hpp>
#include <weft/formats/detail/topology_files.hpp>
#include <weft/switch/router.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

using Hop = std::pair<NodeId, PortId>;

struct Idle : PortLoads {
  std::int64_t level(PortId /*port*/) const override { return 0; }
};

Cable listed(std::optional<BitsPerSecond> rate, std::optional<Picoseconds> delay_ps) {
  return {rate.value_or(100 * kGbps), delay_ps.value_or(0)};
}

std::vector<Hop> path(const FabricPlan& plan, HostId source, HostId destination, int entropy = 0) {
  Packet packet;
  packet.source = source;
  packet.destination = destination;
  packet.entropy = static_cast<std::uint16_t>(entropy);
  std::vector<Hop> hops;
  for (NodeId node = plan.topology.node(source).ports[0].peer;
       node != destination && hops.size() < 99;
       node = plan.topology.node(node).ports[hops.back().second].peer) {
    const Router router({plan.routes.at(node - plan.topology.host_count()),
                         plan.switch_config(node).routing, Idle(),
                         routing_salt(1, std::to_string(node))});
    hops.emplace_back(node, router.predict(packet).value());
  }
  return hops;
}

Topology parse(const std::string& text) {
  RowReader rows("net.txt", text);
  return read_ns3_topology(rows, listed);
}

Topology parse_dump(const std::string& text) {
  RowReader rows("f", text);
  return read_infiniband_topology(rows, listed);
}

}  // namespace

TEST(Topology, AFatTreeHasTheClassicCounts) {
  const Topology full =
      Topology::from(settings_of({{"fabric.topology", "fat_tree"}, {"fabric.radix", "6"}}));
  EXPECT_EQ(full.host_count(), 6 * 6 * 6 / 4);
  EXPECT_EQ(full.switch_count(), 5 * 6 * 6 / 4);
  EXPECT_EQ(full.link_count(), 3 * 54);
  for (NodeId node = 54; node < full.node_count(); ++node)
    EXPECT_EQ(full.node(node).ports.size(), 6);
  EXPECT_EQ(full.describe_port(4, 0), "host4 port 0 (to leaf1)");
}

TEST(StaticRoutes, NoShiftSharesALinkOfAFullTree) {
  for (Settings settings :
       {settings_of({{"fabric.topology", "fat_tree"}, {"fabric.radix", "8"}}),
        settings_of({{"fabric.topology", "fat_tree"}, {"fabric.radix", "6"}, {"fabric.pods", "4"}}),
        settings_of({{"fabric.topology", "leaf_spine"}, {"fabric.spines", "8"}})}) {
    const FabricPlan plan(settings.set("switch.routing.policy", "static"));
    const HostId hosts = plan.topology.host_count();
    for (HostId offset = 1; offset < hosts; ++offset) {
      std::set<Hop> used;
      for (HostId host = 0; host < hosts; ++host) {
        const std::vector<Hop> hops = path(plan, host, (host + offset) % hosts);
        ASSERT_LE(hops.size(), 5);
        for (const Hop& hop : hops) ASSERT_TRUE(used.insert(hop).second) << "offset " << offset;
      }
    }
  }
}

TEST(Ecmp, SpreadsEvenlyOverEveryCore) {
  const FabricPlan plan(settings_of({{"fabric.topology", "fat_tree"}, {"fabric.radix", "8"}}));
  std::map<NodeId, int> flows_by_core;
  for (int entropy = 0; entropy < 16'000; ++entropy)
    ++flows_by_core[path(plan, 0, 127, entropy).at(2).first];
  ASSERT_EQ(flows_by_core.size(), 16);
  for (const auto& entry : flows_by_core) EXPECT_NEAR(entry.second, 1000, 150);  // 5 sigma
}

TEST(Ns3Topology, TheCountsRuleAndNumbersMayMix) {
  const Topology topology = parse(
      "3 1 2\n0\n0 1 25000000000.0 0.001ms 0\n0 2 100 Gbps 500 ns 0.25\n0 9 1Gbps 1us 0\nProse.");
  EXPECT_EQ(topology.link_count(), 2);
  EXPECT_THAT(topology.host_of_file_node, ElementsAre(std::nullopt, 0, 1));
  EXPECT_EQ(topology.node(0).ports[0].cable.rate, 25 * kGbps);
  EXPECT_EQ(topology.node(0).ports[0].cable.delay_ps, kMicrosecond);
  EXPECT_EQ(topology.node(1).ports[0].cable.loss, 0.25);
}

TEST(Ns3Topology, ReadsTheLongerHeaders) {
  for (const std::string header : {"3 1 1 2", "3 1 1 2 25000000000 25000000000"}) {
    EXPECT_EQ(parse(header + "\n2\n0 2 1Gbps 1us 0\n1 2 1Gbps 1us 0").link_count(), 2);
  }
}

TEST(Ns3Topology, NamesTheLineOfADefect) {
  const auto error = [](const std::string& links) {
    return error_of([&] { parse("3 1 2\n2\n" + links); });
  };
  EXPECT_THAT(error("0 2 1Gbps 1us 0\n"),
              HasSubstr("net.txt:3: the file ends after 1 of the 2 links"));
  EXPECT_THAT(error("0 7 1Gbps 1us 0\n"), HasSubstr("net.txt:3: node 7 is out of range"));
  EXPECT_THAT(error("0 2 1Gbps 1000 0\n"), HasSubstr("net.txt:3: delay: \"1000\" has no unit"));
  EXPECT_THAT(error("0 2 1Gbps 1us 0\n2 2 1Gbps 1us 0"),
              HasSubstr("net.txt:4: switch0 is linked to itself"));
}

TEST(InfinibandTopology, ReadsADumpWithItsQuirks) {
  const Topology topology = parse_dump(R"(# a comment
vendid=0x1
Switch 41 "S-1"   # "top # one 9xFOO" enhanced port 0 lid 0 lmc 0
[7] "H-b"[1](b1)  # "twin" lid 0 2xNDR s=4 w=2 v=4
[3] "H-a"[2](a2)  # "twin" lid 0 4xFDR10
[9] "H-b"[2](b2)  # "twin" lid 0 4xEDR
[41] "H-s"[1](s1) # "Mellanox Technologies Aggregation Node" lid 0 4xHDR

Ca 2 "H-b" # "twin"
[1](b1) "S-1"[7] # lid 0 lmc 0 "top # one" lid 0 2xNDR
Ca 2 "H-a" # "twin"
Ca 1 "H-s" # "Mellanox Technologies Aggregation Node"
)");
  EXPECT_EQ(std::tuple(topology.host_count(), topology.switch_count(), topology.link_count()),
            std::tuple(2, 1, 3));
  EXPECT_EQ(topology.describe_port(0, 0), "host0 port 2 (to switch0)");
  EXPECT_EQ(topology.link({0, 0}).cable.rate, 40 * kGbps);
  EXPECT_EQ(topology.link({1, 0}).cable.rate, 200 * kGbps);
}

TEST(InfinibandTopology, ReadsIbsimAndPortListingsAndNamesDefects) {
  const std::string net = "Hca 1 \"a\"\nHca 1 \"b\"\nSwitch 8 \"s\"\n[1] \"a\"[1] w=1\n";
  EXPECT_EQ(parse_dump(net + "[2] \"b\"[1]").link({0, 0}).cable.rate, 25 * kGbps);
  EXPECT_EQ(
      parse_dump("CA 1 1 0xa 4x HDR - SW 3 1 0xc ( 'a' - 's' )\nSW 3 2 0xc 4x HDR - CA 2 1 0xb ( "
                 "'s' - 'b' )\nSW 3 5 0xc 4x ??? 's'")
          .link_count(),
      2);
  EXPECT_THAT(error_of([&] { parse_dump(net + "[2] \"c\"[1]"); }),
              HasSubstr("f:5: port 2 leads to \"c\", which the file does not define"));
  EXPECT_THAT(error_of([&] { parse_dump(net + "[2] \"a\"[1]"); }),
              HasSubstr("f:5: line 4 describes"));
  EXPECT_THAT(error_of([&] { parse_dump(net + "do reboot"); }),
              HasSubstr("f:5: Weft follows no do line"));
}

TEST(HtsimTopology, BuildsTheTreeThatItsParametersDescribe) {
  const auto read = [](int top_radix) {
    const std::string tier =
        "Downlink_speed_Gbps 50\nDownlink_Latency_ns 100\nswitch_latency_ns 20\n";
    RowReader rows("f", fmt::format("Nodes 18\nTiers 3\nPodsize 6\nTier 0\n{0}Radix_Down "
                                    "3\nRadix_Up 1\nTier 1\n{0}Radix_Down 2\nRadix_Up 4\n"
                                    "Tier 2\n{0}Bundle 2\nRadix_Down {1}",
                                    tier, top_radix));
    return read_htsim_topology(rows, listed);
  };
  const Topology topology = read(6);
  EXPECT_EQ(std::tuple(topology.switch_count(), topology.link_count()),
            std::tuple(6 + 3 + 2, 18 + 6 + 12));
  EXPECT_EQ(topology.link({0, 0}).cable.delay_ps, 110 * kNanosecond);
  EXPECT_THAT(error_of([&] { read(5); }),
              HasSubstr("f:21: radix_down is 5, which does not fit the rest; it must be 6"));
}

}  // namespace weft
