#include <set>

#include <weft/base/random.hpp>
#include <weft/fabric/fabric_plan.hpp>
#include <weft/fabric/ns3_topology.hpp>
#include <weft/switch/router.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

using Hop = std::pair<NodeId, PortId>;

std::vector<Hop> path(const FabricPlan& plan, HostId source, HostId destination, int entropy = 0) {
  Packet packet;
  packet.source = source;
  packet.destination = destination;
  packet.entropy = static_cast<std::uint16_t>(entropy);
  std::vector<Hop> hops;
  for (NodeId node = plan.topology.node(source).ports[0].peer;
       node != destination && hops.size() < 99;
       node = plan.topology.node(node).ports[hops.back().second].peer) {
    const Router router(plan.routes.at(node - plan.topology.host_count()),
                        plan.switch_config.routing_policy, Random(1, std::to_string(node)).bits());
    hops.emplace_back(node, router.route(packet));
  }
  return hops;
}

Topology parse(const std::string& text) {
  RowReader rows("net.txt", text);
  return read_ns3_topology(rows);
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
  EXPECT_THAT(error("0 2 1Gbps 1us 0\n0 2 1Gbps 1us 0"),
              HasSubstr("net.txt:4: host0 has a second link"));
}

}  // namespace weft
