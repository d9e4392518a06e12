#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include <weft/base/error.hpp>
#include <weft/fabric/detail/route_loops.hpp>
#include <weft/fabric/detail/routes.hpp>
#include <weft/fabric/detail/tiers.hpp>

#include "fixed_ports.hpp"

namespace weft {
namespace {

constexpr std::int64_t kMaxTableEntries = std::int64_t{1} << 29;

/// Some hosts, and the switches to which each of them is linked.
struct Edge {
  std::vector<SwitchIndex> switches;
  std::vector<HostId> hosts{};
};

/// Fills in the tables' ways to edges. Edges that have the same neighbours, as the leaves of a pod
/// do, are twins: only they and those neighbours tell them apart.
class WayFinder {
 public:
  WayFinder(const SwitchGraph& graph, const std::vector<Edge>& edges,
            std::vector<RouteTable>& tables)
      : graph_(graph), edges_(edges), tables_(tables), known_groups_(tables.size()) {}

  /// The first edge after this one that is not its twin.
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

  /// Gives all the edges from `first` to before `end` the ways of the first.
  void add_ways(const PathsToRoots& paths, std::uint32_t first, std::uint32_t end) {
    for (const SwitchIndex index : paths.order) {
      const auto ways = tables_[index].way_to_edge.begin();
      std::fill(ways + first, ways + end, way_from(index, paths));
    }
  }

  /// Then corrects them for one of its twins, to which `paths` now lead.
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
    RouteTable& table = tables_[index];
    const auto [entry, is_new] =
        known_groups_[index].try_emplace(group_, static_cast<std::uint16_t>(table.groups.size()));
    if (is_new) table.groups.push_back(group_);
    return {entry->second, group_.size() == 1 ? group_.front() : RouteTable::kNoSolePort};
  }

  const SwitchGraph& graph_;
  const std::vector<Edge>& edges_;
  std::vector<RouteTable>& tables_;
  std::vector<std::map<PortGroup, std::uint16_t>> known_groups_;  ///< by switch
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

/// The switch ports that lead to a host. One with several links is not sought by those that are
/// down, unless they all are.
std::vector<PortRef> ports_to_host(const Topology& topology, HostId host, const DownLinks& down) {
  std::vector<PortRef> all;
  std::vector<PortRef> working;
  for (PortRef end{host, 0}; end.port < topology.used_ports(host); ++end.port) {
    if (topology.is_host(topology.link(end).peer)) continue;
    all.push_back(topology.far_end(end));
    if (down.count(end) == 0) working.push_back(all.back());
  }
  return working.empty() ? all : working;
}

/// Gives the tables their attachments, and their own hosts.
std::vector<Edge> attach_hosts(const Topology& topology, const DownLinks& down,
                               std::vector<RouteTable>& tables) {
  const auto attachments = std::make_shared<std::vector<HostAttachment>>();
  std::vector<Edge> edges;
  std::map<std::vector<SwitchIndex>, std::uint32_t> shared_edges;
  for (HostId host = 0; host < topology.host_count(); ++host) {
    const std::vector<PortRef> ends = ports_to_host(topology, host, down);
    std::set<SwitchIndex> sorted;
    for (const PortRef end : ends) {
      const SwitchIndex index = *sorted.insert(end.node - topology.host_count()).first;
      if (ends.size() > 1) tables[index].own_hosts[host].push_back(end.port);
    }
    const std::vector<SwitchIndex> switches(sorted.begin(), sorted.end());
    std::uint32_t& edge =
        ends.size() == 1 ? tables[switches.front()].own_edge
                         : shared_edges.try_emplace(switches, RouteTable::kNotAnEdge).first->second;
    if (edge == RouteTable::kNotAnEdge) {
      edge = static_cast<std::uint32_t>(edges.size());
      edges.push_back({switches});
    }
    const PortRef first = ends.empty() ? PortRef{host, 0} : ends.front();
    attachments->push_back({edge, first.port, topology.node(first.node).group});
    edges[edge].hosts.push_back(host);
  }
  for (RouteTable& table : tables) table.attachments = attachments;
  return edges;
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

/// Turns the paths to one edge into those to its twin, or back.
void swap_roots(PathsToRoots& paths, const Edge& edge, const Edge& twin) {
  for (std::size_t i = 0; i < edge.switches.size(); ++i)
    paths.swap_twins(edge.switches[i], twin.switches[i]);
}

std::vector<RouteTable> make_tables(const Topology& topology, const DownLinks& down,
                                    bool fixed_ports, bool up_down) {
  std::vector<RouteTable> tables(topology.switch_count());
  if (tables.empty()) return tables;
  const SwitchGraph graph = switch_graph(topology, down);
  const std::vector<Edge> edges = attach_hosts(topology, down, tables);
  const std::size_t fixed_entries = fixed_ports ? topology.host_count() : 0;
  if ((2 * edges.size() + fixed_entries) * tables.size() > kMaxTableEntries) {
    throw ValueError(
        "the route tables would pass the limit of 1 GiB",
        fixed_ports ? "use ecmp routing, or a smaller fabric" : "use a smaller fabric");
  }
  for (RouteTable& table : tables) {
    table.groups.emplace_back();  // for the edges that cannot be reached
    table.way_to_edge.resize(edges.size());
    table.fixed_port.resize(fixed_entries);
    for (const auto& [host, ports] : table.own_hosts) {
      if (fixed_ports) table.fixed_port[host] = ports.front();
    }
  }

  if (topology.shape == Topology::Shape::kDragonfly) describe_groups(topology, graph, tables);
  const std::vector<int> tiers = fixed_ports ? find_tiers(topology) : std::vector<int>();
  const Ranking ranking = up_down ? ranking_for(graph, edges, tiers) : Ranking();
  std::optional<FixedPortChooser> chooser;
  if (fixed_ports) chooser.emplace(graph, tiers);
  WayFinder ways(graph, edges, tables);
  for (std::uint32_t first = 0, end = 0; first < edges.size(); first = end) {
    end = up_down ? first + 1 : ways.end_of_twins(first);  // a ranking tells twins apart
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
  return tables;
}

}  // namespace

std::vector<RouteTable> compute_routes(const Topology& topology, bool fixed_ports,
                                       const DownLinks& down) {
  std::vector<RouteTable> tables = make_tables(topology, down, fixed_ports, false);
  const bool is_known_safe = topology.shape != Topology::Shape::kAny && down.empty();
  if (!fixed_ports || is_known_safe || find_route_loop(topology, tables).empty()) return tables;
  return make_tables(topology, down, fixed_ports, true);
}

}  // namespace weft
