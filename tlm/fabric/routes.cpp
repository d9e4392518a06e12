#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include <weft/base/error.hpp>
#include <weft/fabric/route_loops.hpp>
#include <weft/fabric/routes.hpp>

namespace weft {
namespace {

constexpr int kUnreached = Ways::kUnreached;
constexpr std::int64_t kMostTableEntries = std::int64_t{1} << 29;

class FixedPortChooser {
 public:
  FixedPortChooser(const SwitchGraph& graph, const std::vector<int>& tiers)
      : graph_(graph), tier_(tiers), trunks_through_(graph.size()), joins_at_(graph.size()) {
    for (const auto& neighbours : graph) loads_.emplace_back(neighbours.size());
  }

  void route(HostId host, const Ways& from_edge, std::vector<RouteTable>& tables) {
    std::fill(joins_at_.begin(), joins_at_.end(), kUnreached);
    lay_trunk(host, from_edge, tables);
    for (const SwitchIndex index : from_edge.order) {
      if (joins_at_[index] == kUnreached)
        tables[index].fixed_port[host] = join_trunk(index, from_edge);
    }
  }

 private:
  /// Destinations routed over a link, by their use of it. Those that never meet the trunk carry no
  /// traffic in a tree, so they are counted apart.
  struct Load {
    int trunks = 0;
    std::array<int, 2> branches{};
  };

  void lay_trunk(HostId host, const Ways& from_edge, std::vector<RouteTable>& tables) {
    for (SwitchIndex index = from_edge.order.front();;) {
      joins_at_[index] = from_edge.distance[index];
      const auto best = least(index, [&](std::size_t i) {
        const SwitchIndex above = graph_[index][i].index;
        const bool climbs = tier_[above] > tier_[index] &&
                            from_edge.leads(above, {index, 0, 0, graph_[index][i].cost});
        return std::tuple(!climbs, loads_[index][i].trunks, trunks_through_[above]);
      });
      if (!best) return;
      ++loads_[index][*best].trunks;
      const Neighbour& above = graph_[index][*best];
      ++trunks_through_[above.index];
      tables[above.index].fixed_port[host] = above.peer_port;
      index = above.index;
    }
  }

  PortId join_trunk(SwitchIndex index, const Ways& from_edge) {
    const auto branches = [&](std::size_t i) -> int& {
      return loads_[index][i].branches[joins_at_[graph_[index][i].index] > 0 ? 1 : 0];
    };
    const std::size_t best = least(index, [&](std::size_t i) {
                               const SwitchIndex next = graph_[index][i].index;
                               return std::tuple(!from_edge.leads(index, graph_[index][i]),
                                                 -joins_at_[next], branches(i));
                             }).value();
    ++branches(best);
    joins_at_[index] = joins_at_[graph_[index][best].index];
    return graph_[index][best].port;
  }

  /// The neighbour of least cost. A cost begins with whether the neighbour is ruled out.
  template <class Cost>
  std::optional<std::size_t> least(SwitchIndex index, Cost cost) const {
    std::optional<std::size_t> best;
    decltype(cost(0)) lowest{};
    for (std::size_t i = 0; i < graph_[index].size(); ++i) {
      const auto candidate = cost(i);
      if (std::get<0>(candidate) || (best && candidate >= lowest)) continue;
      best = i;
      lowest = candidate;
    }
    return best;
  }

  const SwitchGraph& graph_;
  std::vector<int> tier_;
  std::vector<std::vector<Load>> loads_;
  std::vector<int> trunks_through_;
  std::vector<int> joins_at_;  ///< how far from the host a switch's route meets the trunk
};

void add_groups(const SwitchGraph& graph, const Ways& from_edge, std::uint32_t edge,
                std::vector<RouteTable>& tables,
                std::vector<std::map<PortGroup, std::uint16_t>>& known_groups) {
  PortGroup group;
  for (const SwitchIndex index : from_edge.order) {
    group.clear();
    for (const Neighbour& neighbour : graph[index]) {
      if (from_edge.leads(index, neighbour)) group.push_back(neighbour.port);
    }
    RouteTable& table = tables[index];
    const auto [entry, is_new] =
        known_groups[index].try_emplace(group, static_cast<std::uint16_t>(table.groups.size()));
    if (is_new) table.groups.push_back(group);
    table.way_to_edge[edge] = {entry->second,
 group.size() == 1 ? group.front() : RouteTable::kNoSolePort};
  }
}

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
  if ((2 * edges.size() + fixed_entries) * tables.size() > kMostTableEntries) {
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
  const std::vector<int> tiers = Ways(graph, edges).distance;
  const std::vector<int> ranks = up_down ? rank_switches(graph, tiers) : std::vector<int>();
  FixedPortChooser chooser(graph, tiers);
  std::vector<std::map<PortGroup, std::uint16_t>> known_groups(tables.size());
  for (std::uint32_t edge = 0; edge < edges.size(); ++edge) {
    const Ways from_edge = up_down ? Ways(graph, edges[edge], ranks) : Ways(graph, {edges[edge]});
    add_groups(graph, from_edge, edge, tables, known_groups);
    if (!fixed_ports) continue;
    for (const HostId host : hosts_of_edge[edge]) chooser.route(host, from_edge, tables);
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
