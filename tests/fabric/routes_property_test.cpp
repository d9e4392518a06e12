// Seeded property tests of the route tables, and the topologies that they are made for.

#include <numeric>

#include <weft/base/random.hpp>
#include <weft/fabric/detail/capacity.hpp>
#include <weft/fabric/detail/route_loops.hpp>
#include <weft/fabric/detail/routes.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

/// A random graph, perhaps in several parts and with parallel links, of which some links are down.
std::pair<Topology, DownLinks> random_fabric(Random& random) {
  const auto switches = static_cast<NodeId>(2 + random.below(14));
  Topology topology(static_cast<std::int64_t>(2 + random.below(20)));
  const NodeId first = topology.add_switches("switch", switches);
  const auto any_switch = [&] { return first + static_cast<NodeId>(random.below(switches)); };
  for (HostId host = 0; host < first; ++host) topology.connect(host, any_switch(), {kGbps});
  DownLinks down;
  for (auto links = random.below(3 * switches); links > 0; --links) {
    const NodeId a = any_switch();
    const NodeId b = any_switch();
    if (a == b) continue;
    topology.connect(a, b, {kGbps});
    const PortRef end{a, static_cast<PortId>(topology.node(a).ports.size() - 1)};
    if (random.chance(0.2)) down.insert({end, topology.far_end(end)});
  }
  return {topology, down};
}

/// For each node, the lowest-numbered node that it can reach. This identifies the node's component.
std::vector<NodeId> parts_of(const Topology& topology, const DownLinks& down) {
  std::vector<NodeId> parts(topology.node_count());
  std::iota(parts.begin(), parts.end(), 0);
  for (NodeId round = 0; round < topology.node_count(); ++round) {
    for (PortRef end; end.node < topology.node_count(); ++end.node) {
      for (end.port = 0; end.port < topology.node(end.node).ports.size(); ++end.port) {
        if (down.count(end) == 0)
          parts[end.node] = std::min(parts[end.node], parts[topology.link(end).peer]);
      }
    }
  }
  return parts;
}

/// Follows the route tables from one host to another, and picks a random port where they give a
/// choice. Returns false if the tables have no route.
bool reaches(const Topology& topology, const DownLinks& down, const std::vector<RouteTable>& routes,
             HostId from, HostId to, Random& random) {
  std::set<NodeId> visited;
  for (NodeId node = topology.link({from, 0}).peer; node != to;) {
    const RouteTable& table = routes.at(node - topology.host_count());
    const bool is_last = (*table.attachments)[to].edge == table.own_edge;
    const PortGroup& group = table.group_to(to);
    if (!visited.insert(node).second || (!is_last && group.empty())) {
      EXPECT_EQ(visited.size(), 1) << "a loop, or a dead end on the way";
      return false;
    }
    const PortRef end{node, is_last || !table.fixed_port.empty()
                                ? table.usual_port(to)
                                : group[random.below(group.size())]};
    EXPECT_EQ(down.count(end), 0);
    node = topology.link(end).peer;
  }
  return true;
}

}  // namespace

TEST(RoutesProperty, ExactlyTheReachablePairsAreRoutedAndStaticNeverDeadlocks) {
  int looped = 0;
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    Random random(seed, "fabric");
    const auto [topology, down] = random_fabric(random);
    const std::vector<NodeId> parts = parts_of(topology, down);
    for (const bool is_static : {false, true}) {
      const std::vector<RouteTable> routes = compute_routes(topology, is_static, down);
      const bool has_loop = !find_route_loop(topology, routes).empty();
      ASSERT_FALSE(is_static && has_loop) << "seed " << seed;
      looped += has_loop ? 1 : 0;
      for (HostId pair = 0; pair < topology.host_count() * topology.host_count(); ++pair) {
        const HostId from = pair / topology.host_count();
        const HostId to = pair % topology.host_count();
        ASSERT_EQ(reaches(topology, down, routes, from, to, random), parts[from] == parts[to])
            << "seed " << seed;
      }
    }
  }
  EXPECT_GT(looped, 20);  // enough graphs had a loop for the up/down routes to be tested
}

TEST(RoutesProperty, ADragonflysLanesLeaveNoLoop) {
  for (const char* shape : {"dragonfly", "dragonfly_plus"}) {
    const Topology topology = Topology::from(settings_of({{"fabric.topology", shape}}));
    for (const bool is_static : {false, true})
      EXPECT_TRUE(find_route_loop(topology, compute_routes(topology, is_static)).empty());
  }
}

TEST(Topology, TheGeneratorsHaveTheirCountsAndCapacities) {
  const auto figures = [](const Settings& settings) {
    const Topology topology = Topology::from(settings);
    const Capacity capacity(topology);
    return fmt::format("{} {} {} {} {}", topology.host_count(), topology.switch_count(),
                       topology.link_count(), capacity.bisection / (400 * kGbps),
                       capacity.oversubscription);
  };
  EXPECT_EQ(figures(settings_of({{"fabric.topology", "fat_tree"}, {"fabric.radix", "4"}})),
            "16 20 48 8 1");
  EXPECT_EQ(figures(settings_of({{"fabric.topology", "fat_tree"},
                                 {"fabric.radix", "4"},
                                 {"fabric.oversubscription", "4"},
                                 {"fabric.parallel_links", "2"}})),
            "64 20 128 16 2");
  EXPECT_EQ(
      figures(settings_of(
          {{"fabric.topology", "rail"}, {"fabric.servers_per_leaf", "2"}, {"fabric.spines", "1"}})),
      "32 17 48 8 2");
  // Nine groups, with a global link for each of their 36 pairs.
  EXPECT_THAT(figures(settings_of({{"fabric.topology", "dragonfly"}})),
              testing::StartsWith("72 36 162 "));
  EXPECT_THAT(figures(settings_of({{"fabric.topology", "dragonfly_plus"}})),
              testing::StartsWith("144 72 324 "));
}

}  // namespace weft
