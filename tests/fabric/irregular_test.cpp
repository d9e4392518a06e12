// Fabrics as they are really built: with missing cables, in separate parts, or with each server on
// several switches.

#include <weft/base/random.hpp>
#include <weft/fabric/detail/route_loops.hpp>
#include <weft/fabric/detail/routes.hpp>
#include <weft/fabric/detail/tiers.hpp>
#include <weft/fabric/detail/unused_ports.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

/// A radix-8 fat tree of 128 hosts as a file would give it, with no tiers. Host 128 is for
/// management.
struct Cluster {
  static constexpr NodeId kLeaf = 129, kSpine = kLeaf + 32, kCore = kSpine + 32, kSide = kCore + 16;

  Cluster(const std::set<std::pair<NodeId, NodeId>>& missing,
          const std::vector<NodeId>& side_links) {
    topology.add_switches("switch", 81);
    const auto cable = [&](NodeId a, NodeId b) {
      if (missing.count({a, b}) == 0) topology.connect(a, b, {kGbps});
    };
    for (HostId host = 0; host < 128; ++host) cable(host, kLeaf + host / 4);
    for (NodeId i = 0; i < 128; ++i) cable(kLeaf + i / 4, kSpine + i / 16 * 4 + i % 4);
    for (NodeId i = 0; i < 128; ++i) cable(kSpine + i / 4, kCore + i % 16);
    cable(128, kSide);
    for (const NodeId peer : side_links) cable(kSide, peer);
    routes = compute_routes(topology, true);
  }

  std::vector<PortRef> path(HostId from, HostId to) const {
    std::vector<PortRef> ports;
    for (NodeId node = topology.link({from, 0}).peer; node != to;) {
      ports.push_back({node, routes[node - kLeaf].usual_port(to)});
      node = topology.link(ports.back()).peer;
    }
    return ports;
  }

  /// The maximum number of flows that share a link, over every offset of the shift pattern.
  int worst_sharing() const {
    int worst = 0;
    for (HostId shift = 1; shift < 128; ++shift) {
      std::map<PortRef, int> flows;
      for (HostId host = 0; host < 128; ++host) {
        for (const PortRef port : path(host, (host + shift) % 128))
          worst = std::max(worst, ++flows[port]);
      }
    }
    return worst;
  }

  /// Counts the pairs of leaves whose path is longer than it would be in a complete tree.
  int count_detours() const {
    int detours = 0;
    for (HostId from = 0; from < 128; from += 4) {
      for (HostId to = 0; to < 128; to += 4) detours += path(from, to).size() > 5 ? 1 : 0;
    }
    return detours;
  }

  Topology topology{129};
  std::vector<RouteTable> routes;
};

/// Two servers of two GPUs, in SimAI's format. Each rail has one switch, and the two switches are
/// not connected.
const std::string kTwoRails =
    "8 2 2 2 8 A100\n4 5 6 7\n0 4 2400Gbps 50ns 0\n1 4 2400Gbps 50ns 0\n2 5 2400Gbps 50ns 0\n"
    "3 5 2400Gbps 50ns 0\n0 6 200Gbps 1us 0\n1 7 200Gbps 1us 0\n2 6 200Gbps 1us 0\n3 7 200Gbps 1us "
    "0\n";

}  // namespace

TEST(IrregularTree, ManagementSwitchesCostNoBalance) {
  using C = Cluster;
  for (const std::vector<NodeId>& side_links :
       std::vector<std::vector<NodeId>>{{C::kLeaf},
                                        {C::kSpine},
                                        {C::kCore},
                                        {C::kSpine + 1, C::kSpine + 6},
                                        {C::kCore + 2, C::kCore + 9},
                                        {C::kSpine + 4, C::kSpine + 5, C::kSpine + 6}}) {
    const Cluster cluster({}, side_links);
    EXPECT_EQ(cluster.worst_sharing(), 1) << testing::PrintToString(side_links);
    EXPECT_TRUE(find_route_loop(cluster.topology, cluster.routes).empty());
  }
}

TEST(IrregularTree, TiersAreFoundWithAnyNumberOfPods) {
  for (const int pods : {2, 3, 5, 8}) {
    for (const char* side_peer : {"leaf0", "spine1", "core2"}) {
      const Topology whole = Topology::from(
          settings_of({{"fabric.topology", "fat_tree"}}).set("fabric.pods", std::to_string(pods)));
      // The same tree without tiers, as a file would give it, and with a management switch whose
      // host is host 0.
      Topology listed(whole.host_count() + 1);
      const NodeId side =
          listed.add_switches("switch", whole.switch_count() + 1) + whole.switch_count();
      for (NodeId node = 0; node < whole.node_count(); ++node) {
        for (const Topology::Link& link : whole.node(node).ports) {
          if (link.peer > node) listed.connect(node + 1, link.peer + 1, link.cable);
        }
        if (whole.node(node).name == side_peer) listed.connect(node + 1, side, {kGbps});
      }
      listed.connect(0, side, {kGbps});
      const std::vector<int> expected = find_tiers(whole);
      const std::vector<int> found = find_tiers(listed);
      for (std::size_t index = 0; index < expected.size(); ++index)
        EXPECT_EQ(found[index] - found[0], expected[index]) << pods << side_peer << index;
    }
  }
}

TEST(IrregularTree, ASmallTreesTiersSurviveALeafThatHalfOfItsPlanesCannotReach) {
  // Two pods of three leaves and four spines, under four cores. Leaves 0 and 3 lack two uplinks.
  Topology topology(6);
  const NodeId leaf = topology.add_switches("switch", 18), spine = leaf + 6, core = spine + 8;
  for (NodeId i = 0; i < 6; ++i) topology.connect(i, leaf + i, {kGbps});
  for (NodeId i = 2; i < 24; ++i) {
    if (i / 2 != 7) topology.connect(leaf + i / 4, spine + i / 12 * 4 + i % 4, {kGbps});
  }
  for (NodeId i = 0; i < 8; ++i) topology.connect(spine + i, core + i % 4, {kGbps});
  const std::vector<int> tiers = find_tiers(topology);
  for (std::size_t index = 0; index < tiers.size(); ++index)
    EXPECT_EQ(tiers[index] - tiers[1], index < 6 ? 0 : index < 14 ? 1 : 2) << index;
}

TEST(IrregularTree, OnlyPairsWithNoWayUpAndDownTakeADetour) {
  // With these links missing, leaf 4 shares no plane of spines with leaf 0 or with leaf 9.
  using C = Cluster;
  const Cluster cluster({{C::kLeaf, C::kSpine},
                         {C::kLeaf, C::kSpine + 1},
                         {C::kLeaf + 4, C::kSpine + 6},
                         {C::kLeaf + 4, C::kSpine + 7},
                         {C::kLeaf + 9, C::kSpine + 8},
                         {C::kLeaf + 9, C::kSpine + 9}},
                        {C::kSpine + 30});
  EXPECT_EQ(cluster.count_detours(), 2 * 2);
  EXPECT_TRUE(find_route_loop(cluster.topology, cluster.routes).empty());
  EXPECT_EQ(UnusedPorts(cluster.topology, cluster.routes).idle_switches, 0);
}

TEST(IrregularTree, RandomDamageLeavesNearlyEveryPortInUse) {
  using C = Cluster;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    Random random(seed, "damage");
    const auto below = [&](NodeId count) { return static_cast<NodeId>(random.below(count)); };
    // Two leaves that share no plane of spines make Weft search for routes without a credit loop.
    const NodeId a = below(16), b = 16 + below(16);
    std::set<std::pair<NodeId, NodeId>> missing;
    for (NodeId plane = 0; plane < 4; ++plane) {
      const NodeId leaf = plane < 2 ? a : b;
      missing.emplace(C::kLeaf + leaf, C::kSpine + leaf / 4 * 4 + plane);
    }
    for (int cut = 0; cut < 6; ++cut) {
      const NodeId link = below(128);
      missing.emplace(C::kSpine + link / 4, C::kCore + link % 16);
    }
    const Cluster cluster(missing, {C::kSpine + below(48), C::kSpine + below(48)});
    const UnusedPorts unused(cluster.topology, cluster.routes);
    EXPECT_TRUE(find_route_loop(cluster.topology, cluster.routes).empty()) << seed;
    EXPECT_EQ(cluster.count_detours(), 2) << seed;
    EXPECT_LE(unused.count, unused.between_switches / 20) << seed;
  }
}

TEST(IrregularTree, CheckAndTheMetricsShowUnusedPorts) {
  // Each leaf has one host, so one of its three uplinks is enough.
  const Workspace space;
  space.write("f", R"(Switch 4 "a"
    [1] "x"[1]
    [2] "b"[2]
    [3] "b"[3]
    [4] "b"[4]
    Switch 4 "b"
    [1] "y"[1]
    Hca 1 "x"
    Hca 1 "y")");
  const auto result = space.run(
      "fabric = { protocol = 'infiniband', topology = 'file', file = 'f' }\ntraffic.t = {}");
  EXPECT_EQ(result["fabric.unused_ports"], 4);
  EXPECT_NEAR(result["routing.imbalance"], 3, 1e-9);
  EXPECT_THAT(space.shell("weft check scenario.toml").out, HasSubstr("leave 4 of the 6 ports"));
}

TEST(PackedCore, HasAsFewCoresAsEqualBundlesAllow) {
  for (const auto& [pods, cores] : {std::pair{"1", 4}, {"2", 4}, {"3", 8}, {"4", 8}, {"5", 16}}) {
    const Topology topology = Topology::from(settings_of(
        {{"fabric.topology", "fat_tree"}, {"fabric.pods", pods}, {"fabric.packed_core", "true"}}));
    EXPECT_EQ(topology.switch_count(), 8 * std::stoi(pods) + cores) << pods;
    EXPECT_EQ(topology.link_count(), 3 * 16 * std::stoi(pods));
    EXPECT_LE(topology.node(topology.node_count() - 1).ports.size(), 8);
  }
}

TEST(Parts, HostsNeedAPathOnlyIfTheyTalk) {
  const Workspace space;
  space.write("rails.txt", kTwoRails);
  const std::string toml = "fabric = { topology = 'file', file = 'rails.txt' }\n[traffic.t]\n";
  // Each rail carries half of the buffer each way, at 200 Gb/s less the headers. Filling and
  // draining the pipeline adds up to 4%.
  EXPECT_NEAR(space.run(toml + "pattern = 'all_reduce'\nsize = '32MB'")["traffic.t.time_ns"],
              16e6 * 8 / 200 * 4178 / 4096 * 1.02, 13e3);
  EXPECT_EQ(space.run(toml + "pattern = 'shift'\noffset = 2")["flows.completed"], 4);
  for (const std::string pattern : {"shift", "all_to_all", "uniform"}) {
    EXPECT_THAT(error_of([&] {
                  space.run(toml, {"stop=1us", "traffic.t.pattern=" + pattern});
                }),
                AllOf(HasSubstr("is unreachable from"), HasSubstr("rails.txt")));
  }
}

TEST(ServersOfADump, AreToldByTheirAdaptersDescriptions) {
  const Workspace space;
  const auto hosts_of = [&](const std::vector<std::string>& descriptions) {
    std::string ports = "Switch 8 \"s\"\n";
    std::string adapters;
    for (std::size_t i = 0; i < descriptions.size(); ++i) {
      ports += fmt::format("[{}] \"H-{}\"[1]\n", i + 1, i);
      adapters += fmt::format("Ca 1 \"H-{}\" # \"{}\"\n", i, descriptions[i]);
    }
    space.write("f", ports + adapters);
    const Topology topology =
        Topology::from(settings_of({{"fabric.topology", "file"}, {"server.gpus", "2"}})
                           .set("fabric.file", space.path() + "/f"));
    std::string order;
    for (HostId host = 0; host < topology.host_count(); ++host)
      order += std::to_string(topology.link(topology.far_end({host, 0})).number - 1);
    return std::pair(order, topology.warnings.size());
  };
  using Found = std::pair<std::string, std::size_t>;
  EXPECT_EQ(hosts_of({"a mlx5_10", "b mlx5_2", "b mlx5_10", "a mlx5_2"}), Found("3012", 0));
  EXPECT_EQ(hosts_of({"ufm hca", "a hca0", "login hca", "a hca1"}), Found("1302", 1));
  EXPECT_EQ(hosts_of({"MT4129 CX7", "MT4129 CX7", "MT4123 CX6", "MT4129 CX7"}), Found("0123", 1));
}

}  // namespace weft
