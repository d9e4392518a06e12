// The plans of meshes and tori: their links, routes and lanes.

#include <map>

#include <fmt/ranges.h>

#include <weft/base/random.hpp>
#include <weft/fabric/detail/capacity.hpp>
#include <weft/fabric/detail/route_loops.hpp>
#include <weft/fabric/fabric_plan.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

using Sizes = std::vector<int>;
using Keys = std::initializer_list<std::pair<const char*, const char*>>;

const std::vector<Sizes> kGridSizes{{2},    {3},    {4},       {5},       {8},      {1, 6},
                                    {2, 2}, {7, 4}, {3, 1, 5}, {4, 4, 4}, {2, 5, 3}};

Settings grid_settings(const std::string& shape, const Sizes& sizes, Keys keys = {}) {
  Settings settings = settings_of({{"fabric.protocol", "infiniband"}, {"link.rate", "100Gbps"}});
  settings.set("fabric.topology", shape);
  settings.set("fabric.dimensions", fmt::format("[{}]", fmt::join(sizes, ", ")));
  for (const auto& [key, text] : keys) settings.set(key, text);
  return settings;
}

bool has_loop(const FabricPlan& plan) {
  return std::any_of(plan.findings.begin(), plan.findings.end(),
                     [](const Finding& finding) { return finding.kind == "loop"; });
}

Sizes place_of(const Sizes& sizes, NodeId index) {
  Sizes place;
  for (const int size : sizes) {
    place.push_back(static_cast<int>(index) % size);
    index /= static_cast<NodeId>(size);
  }
  return place;
}

/// A link between switches that a packet crosses.
struct Step {
  PortRef end;
  std::size_t dimension;
  bool is_dateline;
  int lane;
};

/// Follows the route tables, and picks a random port where they give a choice. Returns nothing if
/// there is no route.
std::optional<std::vector<Step>> walk(const Topology& topology, const Sizes& sizes,
                                      const std::vector<RouteTable>& routes, HostId from, HostId to,
                                      Random& random) {
  std::vector<Step> steps;
  const HostId hosts = topology.host_count();
  for (PortRef in = topology.far_end({from, 0}); in.node != topology.link({to, 0}).peer;) {
    const RouteTable& table = routes[in.node - hosts];
    const PortGroup& group = table.group_to(to);
    if (group.empty() || steps.size() > topology.switch_count()) {
      EXPECT_TRUE(steps.empty()) << "a loop, or a dead end on the way";
      return std::nullopt;
    }
    const PortRef out{in.node, table.fixed_port.empty() ? group[random.below(group.size())]
                                                        : table.fixed_port[to]};
    const int lane = steps.empty() ? 0 : steps.back().lane;
    const Sizes here = place_of(sizes, in.node - hosts);
    const Sizes next = place_of(sizes, topology.link(out).peer - hosts);
    const auto dimension = static_cast<std::size_t>(
        std::mismatch(here.begin(), here.end(), next.begin()).first - here.begin());
    steps.push_back({out, dimension, std::abs(here[dimension] - next[dimension]) > 1,
                     table.lane_rule ? table.lane_rule({to, in.port, out.port, lane}) : 0});
    in = topology.far_end(out);
  }
  return steps;
}

void expect_order_and_lanes(const std::vector<Step>& steps) {
  EXPECT_TRUE(std::is_sorted(steps.begin(), steps.end(), [](const Step& a, const Step& b) {
    return a.dimension < b.dimension;
  }));
  for (const Step& step : steps) {
    const bool crosses = std::any_of(steps.begin(), steps.end(), [&](const Step& other) {
      return other.dimension == step.dimension && other.is_dateline;
    });
    EXPECT_EQ(step.lane, crosses ? 1 : 0);
  }
}

std::size_t distance(const Sizes& sizes, bool wraps, HostId from, HostId to) {
  std::size_t hops = 0;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const int straight = std::abs(place_of(sizes, from)[i] - place_of(sizes, to)[i]);
    hops += wraps ? std::min(straight, sizes[i] - straight) : straight;
  }
  return hops;
}

template <class Visit>
void for_each_pair(const Topology& topology, Visit visit) {
  for (HostId from = 0; from < topology.host_count(); ++from) {
    for (HostId to = 0; to < topology.host_count(); ++to) visit(from, to);
  }
}

/// The minimum and maximum number of static routes on a link between switches, over all host pairs.
std::pair<int, int> link_loads(const Sizes& sizes, Keys keys = {}) {
  const FabricPlan plan(grid_settings("torus", sizes, keys));
  Random random(1, "ports");
  std::map<PortRef, int> routes;
  for_each_pair(plan.topology, [&](HostId from, HostId to) {
    const std::vector<Step> steps = *walk(plan.topology, sizes, plan.routes, from, to, random);
    for (const Step& step : steps) ++routes[step.end];
  });
  EXPECT_EQ(routes.size(), 2 * (plan.topology.link_count() - plan.topology.host_count()));
  const auto [least, most] =
      std::minmax_element(routes.begin(), routes.end(),
                          [](const auto& a, const auto& b) { return a.second < b.second; });
  return {least->second, most->second};
}

/// Fails random links, but at most one in each ring, so that no ring is cut in two.
DownLinks break_rings(const Topology& topology, Random& random) {
  const SwitchGrid& grid = *topology.grid;
  std::set<std::pair<int, SwitchIndex>> broken;
  DownLinks down;
  const SwitchGraph graph = switch_graph(topology, {});
  for (int attempt = 0; attempt < 8; ++attempt) {
    const auto index = static_cast<SwitchIndex>(random.below(graph.size()));
    const Neighbour& next = graph[index][random.below(graph[index].size())];
    const int dimension = grid.heading(index, next.index).dimension;
    if (!grid.is_ring(dimension) ||
        !broken.emplace(dimension, grid.moved(index, dimension, 0)).second)
      continue;
    const PortRef end{topology.host_count() + index, next.port};
    down.insert({end, topology.far_end(end)});
  }
  return down;
}

/// Five switches in a ring, with a dateline of the textbook's kind: a packet changes lane there.
Topology own_ring(const Settings& settings) {
  Topology topology(5);
  const NodeId first = topology.add_switches("switch", 5);
  for (NodeId i = 0; i < 5; ++i) topology.connect(i, first + i, Cable::from(settings));
  for (NodeId i = 0; i < 5; ++i)
    topology.connect(first + i, first + (i + 1) % 5, Cable::from(settings));
  topology.lane_scheme = {2, 0, [first](const Topology&, NodeId node) -> LaneRule {
                            const bool has_dateline = node == first;
                            return [has_dateline](const LaneHop& hop) {
                              return has_dateline && hop.ingress != 0 ? 1 : hop.step;
                            };
                          }};
  return topology;
}

const Topologies::Entry kOwnRing("own_ring", own_ring);
const Topologies::Entry kWrongRing("wrong_ring", [](const Settings& settings) {
  Topology topology = own_ring(settings);
  topology.lane_scheme.rule_of = [](const Topology&, NodeId) -> LaneRule {
    return [](const LaneHop&) { return 1; };
  };
  return topology;
});

}  // namespace

TEST(Grids, HaveTheirLinksAndBisections) {
  const auto figures = [](const char* shape, const Sizes& sizes, Keys keys = {}) {
    const Topology topology = Topology::from(grid_settings(shape, sizes, keys));
    return std::vector<std::int64_t>{
        topology.host_count(), topology.link_count() - topology.host_count(),
        std::llround(ratio(Capacity(topology).bisection, 100 * kGbps))};
  };
  EXPECT_THAT(figures("torus", {4, 4, 4}), ElementsAre(64, 192, 32));
  EXPECT_THAT(figures("mesh", {4, 4, 4}), ElementsAre(64, 144, 16));
  EXPECT_THAT(figures("torus", {2, 2, 2}), ElementsAre(8, 12, 4));
  EXPECT_THAT(figures("torus", {1, 6, 1}), ElementsAre(6, 6, 2));
  EXPECT_THAT(figures("torus", {12, 4}), ElementsAre(48, 96, 8));
  EXPECT_THAT(figures("torus", {4, 12}), ElementsAre(48, 96, 8));
  EXPECT_THAT(
      figures("torus", {8}, {{"fabric.hosts_per_switch", "3"}, {"fabric.parallel_links", "2"}}),
      ElementsAre(24, 16, 4));
}

TEST(Grids, RefuseWhatTheyCannotBe) {
  const auto error = [](const Settings& settings) {
    return error_of([&] { FabricPlan{settings}; });
  };
  EXPECT_THAT(error(grid_settings("torus", {})), HasSubstr("give one to three"));
  EXPECT_THAT(error(grid_settings("mesh", {2, 2, 2, 2})), HasSubstr("the list has 4 sizes"));
  EXPECT_THAT(error(grid_settings("torus", {4096, 4096, 4096})), HasSubstr("switches"));
  EXPECT_THAT(error(grid_settings("torus", {1})), HasSubstr("the fabric has 1 host"));
  EXPECT_THAT(error(grid_settings("torus", {4}, {{"switch.routing.policy", "ugal"}})),
              HasSubstr("needs the groups of a dragonfly"));
  EXPECT_THAT(error(settings_of({{"fabric.routing_engine", "dimension_order"}})),
              HasSubstr("needs the coordinates of a mesh or a torus"));
}

TEST(DimensionOrder, IsShortestAndKeepsOneLaneForEachDimension) {
  Random random(1, "ports");
  for (const Sizes& sizes : kGridSizes) {
    for (const std::string shape : {"mesh", "torus"}) {
      for (const char* policy : {"static", "spray"}) {
        SCOPED_TRACE(fmt::format("{} {} {}", shape, fmt::join(sizes, "x"), policy));
        const FabricPlan plan(grid_settings(shape, sizes, {{"switch.routing.policy", policy}}));
        EXPECT_FALSE(has_loop(plan));
        for_each_pair(plan.topology, [&](HostId from, HostId to) {
          const auto steps = walk(plan.topology, sizes, plan.routes, from, to, random).value();
          EXPECT_EQ(steps.size(), distance(sizes, shape == "torus", from, to));
          expect_order_and_lanes(steps);
        });
      }
    }
  }
}

TEST(DimensionOrder, WithoutDatelinesHasALoopInAnyRingOfFourOrMore) {
  for (const Sizes& sizes : kGridSizes) {
    const FabricPlan plan(grid_settings(
        "torus", sizes, {{"fabric.datelines", "false"}, {"switch.routing.policy", "ecmp"}}));
    // In a ring of three, no packet takes two of its links.
    EXPECT_EQ(has_loop(plan), *std::max_element(sizes.begin(), sizes.end()) > 3)
        << fmt::format("{}", fmt::join(sizes, "x"));
  }
}

TEST(DimensionOrder, LoadsAllLinksAsTheBoundDoes) {
  // Each of N hosts sends to all the others. In a ring of k switches, a link then carries N k / 8
  // routes if k is even, and N (k - 1/k) / 8 if k is odd.
  EXPECT_EQ(link_loads({8, 8}), std::pair(64, 64));
  EXPECT_EQ(link_loads({4, 4, 4}), std::pair(32, 32));
  EXPECT_EQ(link_loads({5, 5}), std::pair(15, 15));
  // Two hosts per switch make four times as many routes, which two parallel links share.
  EXPECT_EQ(link_loads({5, 5}, {{"fabric.hosts_per_switch", "2"}, {"fabric.parallel_links", "2"}}),
            std::pair(30, 30));
  // Under OpenSM's rule, no route that goes half-way round crosses the dateline, and four cross the
  // opposite link.
  EXPECT_EQ(link_loads({8}, {{"fabric.half_way", "no_dateline"}}), std::pair(6, 10));
}

TEST(DimensionOrder, TakesABrokenRingTheLongWayWithoutALoop) {
  Random random(1, "faults");
  for (const Sizes& sizes : kGridSizes) {
    const FabricPlan plan(grid_settings("torus", sizes, {{"switch.routing.policy", "ecmp"}}));
    for (int trial = 0; trial < 3; ++trial) {
      const DownLinks down = break_rings(plan.topology, random);
      const std::vector<RouteTable> routes = plan.routes_without(down);
      EXPECT_TRUE(find_route_loop(plan.topology, routes, true).empty());
      for_each_pair(plan.topology, [&](HostId from, HostId to) {
        const auto steps = walk(plan.topology, sizes, routes, from, to, random).value();
        expect_order_and_lanes(steps);
        for (const Step& step : steps) EXPECT_EQ(down.count(step.end), 0);
      });
    }
  }
}

TEST(DimensionOrder, GivesNoFirstHopToARouteThatIsCutFurtherOn) {
  const Sizes sizes{3, 2};
  const FabricPlan plan(grid_settings("mesh", sizes));
  const PortRef end{plan.topology.host_count() + 2, 2};  // from (2, 0) to (2, 1)
  ASSERT_EQ(plan.topology.node(plan.topology.link(end).peer).name, "switch5");
  const std::vector<RouteTable> routes = plan.routes_without({end, plan.topology.far_end(end)});
  Random random(1, "ports");
  for_each_pair(plan.topology, [&](HostId from, HostId to) {
    const bool needs_it = to % 3 == 2 && from / 3 != to / 3;
    EXPECT_EQ(walk(plan.topology, sizes, routes, from, to, random).has_value(), !needs_it);
  });
}

TEST(LaneSchemes, OfAUsersTopologyAreGivenToItsSwitchesAndChecked) {
  const auto plan_of = [](const char* topology) {
    return FabricPlan(settings_of({{"fabric.protocol", "infiniband"},
                                   {"fabric.topology", topology},
                                   {"switch.routing.policy", "ecmp"}}));
  };
  const FabricPlan plan = plan_of("own_ring");
  EXPECT_EQ(plan.link.lanes_a_priority, 2);
  EXPECT_EQ(plan.routes[0].lane_rule({/*destination=*/1, /*ingress=*/2, /*egress=*/1, 0}), 1);
  EXPECT_FALSE(has_loop(plan));
  EXPECT_TRUE(has_loop(plan_of("wrong_ring")));
}

}  // namespace weft
