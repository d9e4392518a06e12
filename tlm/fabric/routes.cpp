#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include <weft/base/error.hpp>
#include <weft/fabric/routes.hpp>

namespace weft {
namespace {

constexpr int kUnreached = -1;
constexpr std::int64_t kMostTableEntries = std::int64_t{1} << 29;

/// A switch's place among the switches.
using SwitchIndex = std::uint32_t;

struct Neighbour {
  SwitchIndex index;
  PortId port;
  PortId peer_port;
};

using SwitchGraph = std::vector<std::vector<Neighbour>>;

SwitchGraph switch_graph(const Topology& topology) {
  SwitchGraph graph(topology.switch_count());
  for (SwitchIndex index = 0; index < graph.size(); ++index) {
    PortId port = 0;
    for (const Topology::Link& link : topology.node(topology.host_count() + index).ports) {
      if (!topology.is_host(link.peer)) {
        graph[index].push_back({link.peer - topology.host_count(), port, link.peer_port});
      }
      ++port;
    }
  }
  return graph;
}

/// A breadth-first search.
struct Search {
  Search(const SwitchGraph& graph, std::vector<SwitchIndex> roots)
      : order(std::move(roots)), distance(graph.size(), kUnreached) {
    for (const SwitchIndex root : order) distance[root] = 0;
    for (std::size_t i = 0; i < order.size(); ++i) {
      for (const Neighbour& neighbour : graph[order[i]]) {
        if (distance[neighbour.index] != kUnreached) continue;
        distance[neighbour.index] = distance[order[i]] + 1;
        order.push_back(neighbour.index);
      }
    }
  }

  std::vector<SwitchIndex> order;
  std::vector<int> distance;
};

class FixedPortChooser {
 public:
  FixedPortChooser(const SwitchGraph& graph, const std::vector<SwitchIndex>& edges)
      : graph_(graph),
        tier_(Search(graph, edges).distance),
        trunks_through_(graph.size()),
        joins_at_(graph.size()) {
    for (const auto& neighbours : graph) loads_.emplace_back(neighbours.size());
  }

  void route(HostId host, const Search& from_edge, std::vector<RouteTable>& tables) {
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

  void lay_trunk(HostId host, const Search& from_edge, std::vector<RouteTable>& tables) {
    for (SwitchIndex index = from_edge.order.front();;) {
      joins_at_[index] = from_edge.distance[index];
      const auto best = least(index, [&](std::size_t i) {
        const SwitchIndex above = graph_[index][i].index;
        const bool climbs =
            tier_[above] > tier_[index] && from_edge.distance[above] > joins_at_[index];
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

  PortId join_trunk(SwitchIndex index, const Search& from_edge) {
    const auto branches = [&](std::size_t i) -> int& {
      return loads_[index][i].branches[joins_at_[graph_[index][i].index] > 0 ? 1 : 0];
    };
    const std::size_t best =
        least(index, [&](std::size_t i) {
          const SwitchIndex next = graph_[index][i].index;
          return std::tuple(from_edge.distance[next] >= from_edge.distance[index], -joins_at_[next],
                            branches(i));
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

void add_groups(const SwitchGraph& graph, const Search& from_edge, std::uint32_t edge,
                std::vector<RouteTable>& tables,
                std::vector<std::map<PortGroup, std::uint16_t>>& known_groups) {
  PortGroup group;
  for (const SwitchIndex index : from_edge.order) {
    group.clear();
    for (const Neighbour& neighbour : graph[index]) {
      if (from_edge.distance[neighbour.index] < from_edge.distance[index])
        group.push_back(neighbour.port);
    }
    RouteTable& table = tables[index];
    const auto [entry, is_new] =
        known_groups[index].try_emplace(group, static_cast<std::uint16_t>(table.groups.size()));
    if (is_new) table.groups.push_back(group);
    table.group_of_edge[edge] = entry->second;
  }
}

}  // namespace

std::vector<RouteTable> compute_routes(const Topology& topology, bool fixed_ports) {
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
    attachments->push_back({tables[index].own_edge, link.peer_port});
    hosts_of_edge[tables[index].own_edge].push_back(host);
  }
  const std::size_t fixed_entries = fixed_ports ? topology.host_count() : 0;
  if ((edges.size() + fixed_entries) * tables.size() > kMostTableEntries) {
    throw ValueError(
        "the route tables would pass the limit of 1 GiB",
        fixed_ports ? "use ecmp routing, or a smaller fabric" : "use a smaller fabric");
  }
  for (RouteTable& table : tables) {
    table.attachments = attachments;
    table.group_of_edge.resize(edges.size());
    table.fixed_port.resize(fixed_entries);
  }

  const SwitchGraph graph = switch_graph(topology);
  FixedPortChooser chooser(graph, edges);
  std::vector<std::map<PortGroup, std::uint16_t>> known_groups(tables.size());
  for (std::uint32_t edge = 0; edge < edges.size(); ++edge) {
    const Search from_edge(graph, {edges[edge]});
    add_groups(graph, from_edge, edge, tables, known_groups);
    if (!fixed_ports) continue;
    for (const HostId host : hosts_of_edge[edge]) chooser.route(host, from_edge, tables);
  }
  return tables;
}

}  // namespace weft
