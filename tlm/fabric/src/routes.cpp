#include <algorithm>
#include <optional>
#include <set>

#include <weft/fabric/detail/route_loops.hpp>
#include <weft/fabric/detail/routes.hpp>
#include <weft/fabric/detail/tiers.hpp>
#include <weft/fabric/route_engine.hpp>

#include "fixed_ports.hpp"

namespace weft {
namespace {

using Edge = RouteTableBuilder::Edge;

/// Fills in each table's entry for each edge. Edges with the same neighbours, such as the leaves of
/// a pod, are called twins. The routes to two twins differ only at the twins and their neighbours,
/// so one search serves them all.
class WayFinder {
 public:
  WayFinder(const SwitchGraph& graph, RouteTableBuilder& builder)
      : graph_(graph), builder_(builder), edges_(builder.edges()), tables_(builder.tables()) {}

  /// Returns the first edge after this one that is not its twin.
  std::uint32_t end_of_twins(std::uint32_t edge) const {
    const std::vector<SwitchIndex>& own = edges_[edge].switches;
    const auto is_alike = [](const Neighbour& a, const Neighbour& b) {
      return a.index == b.index && a.cost == b.cost;
    };
    const auto are_twins = [&](SwitchIndex a, SwitchIndex b) {
      return !graph_[a].empty() && std::count(own.begin(), own.end(), b) == 0 &&
             std::equal(graph_[a].begin(), graph_[a].end(), graph_[b].begin(), graph_[b].end(),
                        is_alike);
    };
    const auto is_twin = [&](const Edge& other) {
      return std::equal(own.begin(), own.end(), other.switches.begin(), other.switches.end(),
                        are_twins);
    };
    return static_cast<std::uint32_t>(
        std::find_if_not(edges_.begin() + edge + 1, edges_.end(), is_twin) - edges_.begin());
  }

  /// Gives each edge in [first, end) the routes that lead to the edge `first`.
  void add_ways(const PathsToRoots& paths, std::uint32_t first, std::uint32_t end) {
    for (const SwitchIndex index : paths.order) {
      const auto ways = tables_[index].way_to_edge.begin();
      std::fill(ways + first, ways + end, way_from(index, paths));
    }
  }

  /// After `add_ways`, corrects the entries that differ for one twin. `paths` must now lead to that
  /// twin.
  void correct_ways(const PathsToRoots& paths, std::uint32_t first, std::uint32_t twin) {
    const auto correct = [&](SwitchIndex index) {
      tables_[index].way_to_edge[twin] = way_from(index, paths);
    };
    for (const SwitchIndex index : edges_[first].switches) correct(index);
    for (const SwitchIndex index : edges_[twin].switches) {
      correct(index);
      for (const Neighbour& neighbour : graph_[index]) correct(neighbour.index);
    }
  }

 private:
  RouteTable::Way way_from(SwitchIndex index, const PathsToRoots& paths) {
    group_.clear();
    for (const Neighbour& neighbour : graph_[index]) {
      if (paths.leads(index, neighbour)) group_.push_back(neighbour.port);
    }
    return builder_.way_by(index, group_);
  }

  const SwitchGraph& graph_;
  RouteTableBuilder& builder_;
  const std::vector<Edge>& edges_;
  std::vector<RouteTable>& tables_;
  PortGroup group_;
};

void describe_groups(const Topology& topology, const SwitchGraph& graph,
                     std::vector<RouteTable>& tables) {
  for (SwitchIndex index = 0; index < tables.size(); ++index) {
    RouteTable& table = tables[index];
    PortRef end{topology.host_count() + index, 0};
    table.own_group = topology.node(end.node).group;
    for (; end.port < topology.node(end.node).ports.size(); ++end.port) {
      table.port_kinds.push_back(topology.is_host(topology.link(end).peer) ? PortKind::kHost
                                 : topology.is_global(end)                 ? PortKind::kGlobal
                                                                           : PortKind::kLocal);
    }
    const bool has_globals =
        std::count(table.port_kinds.begin(), table.port_kinds.end(), PortKind::kGlobal) != 0;
    for (const Neighbour& next : graph[index]) {
      if (!has_globals || table.port_kinds[next.port] == PortKind::kGlobal)
        table.detours.push_back(next.port);
    }
  }
}

Ranking ranking_for(const SwitchGraph& graph, const std::vector<Edge>& edges,
                    const std::vector<int>& tiers) {
  std::vector<SwitchIndex> with_hosts;
  std::set<SwitchIndex> seen;
  for (const Edge& edge : edges) {
    for (const SwitchIndex index : edge.switches) {
      if (seen.insert(index).second) with_hosts.push_back(index);
    }
  }
  return rank_switches(graph, with_hosts, tiers);
}

/// Turns the paths to one edge into the paths to its twin. A second call undoes that.
void swap_roots(PathsToRoots& paths, const Edge& edge, const Edge& twin) {
  for (std::size_t i = 0; i < edge.switches.size(); ++i)
    paths.swap_twins(edge.switches[i], twin.switches[i]);
}

std::vector<RouteTable> make_tables(const Topology& topology, const DownLinks& down,
                                    bool fixed_ports, bool up_down) {
  if (topology.switch_count() == 0) return {};
  RouteTableBuilder builder({topology, down, fixed_ports});
  std::vector<RouteTable>& tables = builder.tables();
  const std::vector<Edge>& edges = builder.edges();
  const SwitchGraph graph = switch_graph(topology, down);
  if (topology.shape == Topology::Shape::kDragonfly) describe_groups(topology, graph, tables);
  const std::vector<int> tiers = fixed_ports ? find_tiers(topology) : std::vector<int>();
  const Ranking ranking = up_down ? ranking_for(graph, edges, tiers) : Ranking();
  std::optional<FixedPortChooser> chooser;
  if (fixed_ports) chooser.emplace(graph, tiers);
  WayFinder ways(graph, builder);
  for (std::uint32_t first = 0, end = 0; first < edges.size(); first = end) {
    end = up_down ? first + 1 : ways.end_of_twins(first);  // twins have different ranks
    const std::vector<SwitchIndex>& roots = edges[first].switches;
    PathsToRoots paths = up_down ? PathsToRoots(graph, roots, ranking) : PathsToRoots(graph, roots);
    ways.add_ways(paths, first, end);
    if (chooser) chooser->route(edges[first].hosts, paths, tables);
    for (std::uint32_t edge = first + 1; edge < end; ++edge) {
      swap_roots(paths, edges[first], edges[edge]);
      ways.correct_ways(paths, first, edge);
      if (chooser) chooser->route(edges[edge].hosts, paths, tables);
      swap_roots(paths, edges[first], edges[edge]);
    }
  }
  return std::move(tables);
}

const RouteEngines::Shipped kShortest("shortest", [](const Settings&, const Topology&) {
  const auto make = [](const RouteContext& context) {
    return compute_routes(context.topology, context.needs_fixed_ports, context.down);
  };
  return RouteEngine{make, {}, "static routing avoids it"};
});

}  // namespace

std::vector<RouteTable> compute_routes(const Topology& topology, bool fixed_ports,
                                       const DownLinks& down) {
  std::vector<RouteTable> tables = make_tables(topology, down, fixed_ports, false);
  const bool is_known_safe = topology.shape != Topology::Shape::kAny && down.empty();
  if (!fixed_ports || is_known_safe || find_route_loop(topology, tables, !down.empty()).empty())
    return tables;
  return make_tables(topology, down, fixed_ports, true);
}

}  // namespace weft
