#include <algorithm>
#include <map>
#include <optional>

#include <weft/base/error.hpp>
#include <weft/fabric/detail/route_loops.hpp>
#include <weft/fabric/detail/routes.hpp>
#include <weft/fabric/detail/tiers.hpp>

#include "fixed_ports.hpp"

namespace weft {
namespace {

constexpr std::int64_t kMaxTableEntries = std::int64_t{1} << 29;

/// Fills in the tables' ways to edges. Edges that have the same neighbours, as the leaves of a pod
/// do, are twins: only they and those neighbours tell them apart.
class WayFinder {
 public:
  WayFinder(const SwitchGraph& graph, const std::vector<SwitchIndex>& edges,
            std::vector<RouteTable>& tables)
      : graph_(graph), edges_(edges), tables_(tables), known_groups_(tables.size()) {}

  /// The first edge after this one that is not its twin.
  std::uint32_t end_of_twins(std::uint32_t edge) const {
    const std::vector<Neighbour>& own = graph_[edges_[edge]];
    const auto is_alike = [](const Neighbour& a, const Neighbour& b) {
      return a.index == b.index && a.cost == b.cost;
    };
    const auto is_twin = [&](SwitchIndex other) {
      return !own.empty() && std::equal(own.begin(), own.end(), graph_[other].begin(),
                                        graph_[other].end(), is_alike);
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
    correct(edges_[first]);
    correct(edges_[twin]);
    for (const Neighbour& neighbour : graph_[edges_[twin]]) correct(neighbour.index);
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
  const std::vector<SwitchIndex>& edges_;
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

std::vector<RouteTable> make_tables(const Topology& topology, const SwitchGraph& graph,
                                    bool fixed_ports, bool up_down) {
  std::vector<RouteTable> tables(topology.switch_count());
  if (tables.empty() || topology.is_host(topology.node(0).ports.front().peer)) return tables;

  const auto attachments = std::make_shared<std::vector<HostAttachment>>();
  std::vector<SwitchIndex> edges;
  std::vector<std::vector<HostId>> hosts_of_edge;
  for (HostId host = 0; host < topology.host_count(); ++host) {
    const Topology::Link& link = topology.node(host).ports.front();
    const SwitchIndex index = link.peer - topology.host_count();
    if (tables[index].own_edge == RouteTable::kNotAnEdge) {
      tables[index].own_edge = static_cast<std::uint32_t>(edges.size());
      edges.push_back(index);
      hosts_of_edge.emplace_back();
    }
    attachments->push_back(
        {tables[index].own_edge, link.peer_port, topology.node(link.peer).group});
    hosts_of_edge[tables[index].own_edge].push_back(host);
  }
  const std::size_t fixed_entries = fixed_ports ? topology.host_count() : 0;
  if ((2 * edges.size() + fixed_entries) * tables.size() > kMaxTableEntries) {
    throw ValueError(
        "the route tables would pass the limit of 1 GiB",
        fixed_ports ? "use ecmp routing, or a smaller fabric" : "use a smaller fabric");
  }
  for (RouteTable& table : tables) {
    table.attachments = attachments;
    table.groups.emplace_back();  // for the edges that cannot be reached
    table.way_to_edge.resize(edges.size());
    table.fixed_port.resize(fixed_entries);
  }

  if (topology.shape == Topology::Shape::kDragonfly) describe_groups(topology, graph, tables);
  const std::vector<int> tiers = fixed_ports ? find_tiers(topology) : std::vector<int>();
  const Ranking ranking = up_down ? rank_switches(graph, edges, tiers) : Ranking();
  std::optional<FixedPortChooser> chooser;
  if (fixed_ports) chooser.emplace(graph, tiers);
  WayFinder ways(graph, edges, tables);
  for (std::uint32_t first = 0, end = 0; first < edges.size(); first = end) {
    end = up_down ? first + 1 : ways.end_of_twins(first);  // a ranking tells twins apart
    PathsToRoots paths =
        up_down ? PathsToRoots(graph, edges[first], ranking) : PathsToRoots(graph, {edges[first]});
    ways.add_ways(paths, first, end);
    for (std::uint32_t edge = first; edge < end; ++edge) {
      if (edge != first) {
        paths.move_root(edges[edge]);
        ways.correct_ways(paths, first, edge);
      }
      if (chooser) chooser->route(hosts_of_edge[edge], paths, tables);
    }
  }
  return tables;
}

}  // namespace

std::vector<RouteTable> compute_routes(const Topology& topology, bool fixed_ports,
                                       const DownLinks& down) {
  const SwitchGraph graph = switch_graph(topology, down);
  std::vector<RouteTable> tables = make_tables(topology, graph, fixed_ports, false);
  const bool is_known_safe = topology.shape != Topology::Shape::kAny && down.empty();
  if (!fixed_ports || is_known_safe || find_route_loop(topology, tables).empty()) return tables;
  return make_tables(topology, graph, fixed_ports, true);
}

}  // namespace weft
