#include <algorithm>
#include <set>
#include <unordered_set>
#include <utility>

#include <weft/fabric/detail/route_loops.hpp>
#include <weft/fabric/switch_graph.hpp>

namespace weft {
namespace {

/// The channel dependency graph: which ports may have to wait for which, and in which lanes.
///
/// A switch sends to a host either by one port or by any port of a group. Call each of these a
/// choice; a switch has few of them. Each port and lane keeps one bit for each choice of the next
/// switch, so a route costs no more than its number of ports. A lane scheme may treat the ports of
/// a group differently, so under a scheme each port is a separate choice.
class Dependencies {
 public:
  Dependencies(const Topology& topology, const std::vector<RouteTable>& routes, int lanes)
      : topology_(topology), routes_(routes), lanes_(lanes), first_ports_{0} {
    for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
      first_ports_.push_back(first_ports_.back() + port_count(node));
      if (const auto& rule_of = topology.lane_scheme.rule_of)
        rules_.push_back(rule_of(topology, node));
      for (PortRef end{node, 0}; end.port < port_count(node); ++end.port) {
        if (!table_of(node).has_hosts() || !topology.is_host(topology.link(end).peer)) continue;
        entries_.push_back(end);
        break;
      }
    }
    awaited_.resize(first_ports_.back() * static_cast<std::size_t>(lanes));
    last_hosts_.assign(awaited_.size(), kNoHost);
  }

  /// Follows the routes to one host from every switch that has hosts.
  void add_routes_to(HostId host) {
    for (const PortRef entry : entries_) reach(entry, 0, host);
    while (!frontier_.empty()) {
      const PortRef ingress = frontier_.back().first;
      const int step = frontier_.back().second;
      frontier_.pop_back();
      for_each_port_of(ingress.node, choice_for(ingress.node, host), [&](PortId port) {
        const PortRef egress{ingress.node, port};
        const int next_step = step_after(ingress, step, port, host);
        const PortRef far = topology_.far_end(egress);
        reach(far, next_step, host);
        note_waits(awaited_[place_of(egress, next_step)], far, next_step, host);
      });
    }
  }

  /// Returns the vertices that some route uses, in ascending order.
  std::vector<std::uint64_t> vertices() const {
    std::vector<std::uint64_t> used;
    for (int step = 0; step < lanes_; ++step) {
      for (PortRef end{topology_.host_count(), 0}; end.node < topology_.node_count(); ++end.node) {
        for (end.port = 0; end.port < port_count(end.node); ++end.port) {
          if (!awaited_[place_of(end, step)].empty()) used.push_back(vertex_of(end, step));
        }
      }
    }
    return used;
  }

  /// Returns the vertices that this vertex may wait for, in ascending order.
  std::vector<std::uint64_t> awaited_by(std::uint64_t vertex) const {
    const NodeId next = topology_.link(port_of(vertex)).peer;
    const std::vector<bool>& bits = awaited_[place_of(port_of(vertex), lane_step_of(vertex))];
    std::vector<std::uint64_t> awaited;
    for (std::size_t bit = 0; bit < bits.size(); ++bit) {
      if (!bits[bit]) continue;
      for_each_port_of(next, bit % choice_count(next), [&](PortId port) {
        awaited.push_back(vertex_of({next, port}, static_cast<int>(bit / choice_count(next))));
      });
    }
    std::sort(awaited.begin(), awaited.end());
    awaited.erase(std::unique(awaited.begin(), awaited.end()), awaited.end());
    return awaited;
  }

 private:
  static constexpr HostId kNoHost = ~HostId{0};

  std::size_t index_of(NodeId node) const { return node - topology_.host_count(); }
  const RouteTable& table_of(NodeId node) const { return routes_[index_of(node)]; }
  std::size_t port_count(NodeId node) const { return topology_.node(node).ports.size(); }
  std::size_t place_of(PortRef end, int step) const {
    return static_cast<std::size_t>(step) * first_ports_.back() + first_ports_[index_of(end.node)] +
           end.port;
  }

  int step_after(PortRef ingress, int step, PortId egress, HostId host) const {
    if (rules_.empty()) return 0;
    return std::clamp(rules_[index_of(ingress.node)]({host, ingress.port, egress, step}), 0,
                      lanes_ - 1);
  }

  /// Returns a switch's choice for a host. Ports are numbered first, and groups follow them.
  std::size_t choice_for(NodeId node, HostId host) const {
    const RouteTable& table = table_of(node);
    const std::size_t group = table.way_to_edge[(*table.attachments)[host].edge].group;
    const bool is_fixed = !table.fixed_port.empty() && table.groups[group].size() > 1;
    return is_fixed ? table.fixed_port[host] : port_count(node) + group;
  }
  std::size_t choice_count(NodeId node) const {
    return port_count(node) + table_of(node).groups.size();
  }

  template <class Visit>
  void for_each_port_of(NodeId node, std::size_t choice, Visit visit) const {
    if (choice < port_count(node)) return visit(static_cast<PortId>(choice));
    for (const PortId port : table_of(node).groups[choice - port_count(node)]) visit(port);
  }

  /// Sets a bit for each choice and lane that a packet which arrives by `ingress` may wait for.
  void note_waits(std::vector<bool>& bits, PortRef ingress, int step, HostId host) const {
    const std::size_t choices = choice_count(ingress.node);
    if (bits.empty()) bits.resize(choices * static_cast<std::size_t>(lanes_));
    const std::size_t choice = choice_for(ingress.node, host);
    if (rules_.empty()) {
      bits[choice] = true;
      return;
    }
    for_each_port_of(ingress.node, choice, [&](PortId port) {
      bits[static_cast<std::size_t>(step_after(ingress, step, port, host)) * choices + port] = true;
    });
  }

  /// Adds an arrival to the search, if it is new. The ingress port matters only under a lane
  /// scheme.
  void reach(PortRef ingress, int step, HostId host) {
    const std::size_t place = place_of(rules_.empty() ? PortRef{ingress.node, 0} : ingress, step);
    if (std::exchange(last_hosts_[place], host) != host) frontier_.emplace_back(ingress, step);
  }

  const Topology& topology_;
  const std::vector<RouteTable>& routes_;
  int lanes_;
  std::vector<LaneRule> rules_;             ///< by switch, if there is a scheme
  std::vector<PortRef> entries_;            ///< one host port of each switch that has hosts
  std::vector<std::size_t> first_ports_;    ///< each switch's offset among all ports
  std::vector<std::vector<bool>> awaited_;  ///< by lane and egress: the next switch's choices
  std::vector<HostId> last_hosts_;  ///< By lane and ingress: the last host whose routes reached it.
  std::vector<std::pair<PortRef, int>> frontier_;
};

/// Whether a group of ports leads up or down, when switches are ordered by their distance from the
/// hosts.
struct Slope {
  bool goes_up = false;
  std::vector<SwitchIndex> lower_switches;
};

/// Returns the slopes, indexed by switch and then by port group.
std::vector<std::vector<Slope>> slopes_of(const Topology& topology,
                                          const std::vector<RouteTable>& routes) {
  std::vector<SwitchIndex> edges;
  for (SwitchIndex index = 0; index < routes.size(); ++index) {
    if (routes[index].has_hosts()) edges.push_back(index);
  }
  const std::vector<int> tiers = PathsToRoots(switch_graph(topology, {}), edges).distance;
  std::vector<std::vector<Slope>> slopes(routes.size());
  for (SwitchIndex index = 0; index < routes.size(); ++index) {
    for (const PortGroup& group : routes[index].groups) {
      Slope& slope = slopes[index].emplace_back();
      for (const PortId port : group) {
        const SwitchIndex next =
            topology.link({topology.host_count() + index, port}).peer - topology.host_count();
        const bool is_up = std::pair(tiers[next], next) > std::pair(tiers[index], index);
        slope.goes_up = slope.goes_up || is_up;
        if (!is_up) slope.lower_switches.push_back(next);
      }
    }
  }
  return slopes;
}

/// A quick test that rules out most fabrics. A cycle must turn upwards again somewhere after going
/// down. No route of an intact tree does so, and this test shows that without following each route
/// over its many upward paths.
bool may_turn_up_again(const Topology& topology, const std::vector<RouteTable>& routes) {
  const auto slopes = slopes_of(topology, routes);
  const auto slope_at = [&](SwitchIndex index, std::size_t edge) -> const Slope& {
    return slopes[index][routes[index].way_to_edge[edge].group];
  };
  for (SwitchIndex index = 0; index < routes.size(); ++index) {
    for (std::size_t edge = 0; edge < routes[index].way_to_edge.size(); ++edge) {
      for (const SwitchIndex lower : slope_at(index, edge).lower_switches) {
        if (slope_at(lower, edge).goes_up) return true;
      }
    }
  }
  return false;
}

}  // namespace

std::vector<std::uint64_t> find_cycle(
    const std::vector<std::uint64_t>& starts,
    const std::function<std::vector<std::uint64_t>(std::uint64_t)>& successors) {
  std::unordered_set<std::uint64_t> entered;
  std::unordered_set<std::uint64_t> finished;
  std::vector<std::uint64_t> path;
  std::vector<std::vector<std::uint64_t>> untried{{starts.rbegin(), starts.rend()}};
  while (!untried.empty()) {
    if (untried.back().empty()) {
      untried.pop_back();
      if (path.empty()) break;
      finished.insert(path.back());
      path.pop_back();
      continue;
    }
    const std::uint64_t vertex = untried.back().back();
    untried.back().pop_back();
    if (finished.count(vertex) != 0) continue;
    if (!entered.insert(vertex).second)
      return {std::find(path.begin(), path.end(), vertex), path.end()};
    path.push_back(vertex);
    untried.push_back(successors(vertex));
  }
  return {};
}

std::vector<PortRef> find_route_loop(const Topology& topology,
                                     const std::vector<RouteTable>& routes, bool has_detours,
                                     const OtherWaits& other_waits) {
  if (routes.empty() || !routes.front().attachments ||
      (other_waits.empty() && !may_turn_up_again(topology, routes)))
    return {};
  const bool has_fixed_ports = std::any_of(
      routes.begin(), routes.end(), [](const auto& table) { return !table.fixed_port.empty(); });
  Dependencies dependencies(topology, routes, topology.lane_scheme.lanes_needed(has_detours));
  std::set<std::uint32_t> edges_done;
  for (HostId host = 0; host < topology.host_count(); ++host) {
    if (edges_done.insert((*routes.front().attachments)[host].edge).second || has_fixed_ports)
      dependencies.add_routes_to(host);
  }
  const auto awaited_by = [&](std::uint64_t vertex) {
    std::vector<std::uint64_t> awaited = dependencies.awaited_by(vertex);
    const auto others = other_waits.find(port_of(vertex));
    if (others == other_waits.end() || lane_step_of(vertex) != 0) return awaited;
    for (const PortRef end : others->second) awaited.push_back(vertex_of(end));
    return awaited;
  };
  std::vector<std::uint64_t> starts = dependencies.vertices();
  for (const auto& entry : other_waits) starts.push_back(vertex_of(entry.first));
  std::vector<PortRef> loop;
  for (const std::uint64_t vertex : find_cycle(starts, awaited_by)) loop.push_back(port_of(vertex));
  return loop;
}

std::string describe_cycle(const Topology& topology, const std::vector<PortRef>& cycle) {
  std::string text;
  for (const PortRef end : cycle)
    text += topology.node(end.node).name + " port " + std::to_string(topology.link(end).number) +
            " -> ";
  return text + topology.node(cycle.front().node).name;
}

}  // namespace weft
