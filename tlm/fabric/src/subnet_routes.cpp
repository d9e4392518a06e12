#include "subnet_routes.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <set>

namespace weft {
namespace {

/// One subnet as a topology of its own. Each link that leaves the subnet ends at an extra host.
struct Subnet {
  /// A router's port on this subnet.
  struct Gateway {
    HostId host;
    NodeId router;
    PortRef way_out;  ///< the switch's end of the link, as numbered in the whole fabric
  };

  Topology topology{2};
  std::vector<NodeId> switches;  ///< as numbered in the whole fabric
  // Each router's first port, then each router's second port, and so on.
  std::vector<Gateway> gateways;
  RouteEngine engine;
};

struct Subnets {
  std::vector<Subnet> all;
  std::vector<NodeId> local_ids;  ///< each node's number within its own subnet
};

/// True if the link leads to a router, or to a host that does not use the link.
bool leaves_subnet(const Topology& whole, const Topology::Link& link) {
  return whole.node(link.peer).is_router ||
         (whole.is_host(link.peer) && link.peer_port >= whole.used_ports(link.peer));
}

void interleave_routers(std::vector<Subnet::Gateway>& gateways) {
  std::map<NodeId, int> counts;
  std::map<std::pair<int, NodeId>, Subnet::Gateway> sorted;
  for (const auto& gateway : gateways) sorted[{counts[gateway.router]++, gateway.router}] = gateway;
  gateways.clear();
  for (const auto& entry : sorted) gateways.push_back(entry.second);
}

/// Builds a subnet's own topology. Ports keep their numbers, so the subnet's route tables are valid
/// in the whole fabric.
void cut_out(const Topology& whole, const std::vector<HostId>& hosts, Subnet& subnet,
             std::vector<NodeId>& local_ids) {
  auto host_count = static_cast<std::int64_t>(hosts.size());
  for (const NodeId id : subnet.switches) {
    for (const Topology::Link& link : whole.node(id).ports)
      host_count += leaves_subnet(whole, link) ? 1 : 0;
  }
  if (subnet.switches.empty() || host_count < 2) return subnet.switches.clear();
  Topology& topology = subnet.topology = Topology(host_count);
  topology.shape = whole.shape;
  topology.file = whole.file;
  NodeId next_switch = topology.add_switches("", static_cast<std::int64_t>(subnet.switches.size()));
  HostId next_host = 0;
  for (const HostId host : hosts) local_ids[host] = next_host++;
  for (const NodeId id : subnet.switches) local_ids[id] = next_switch++;
  for (const HostId host : hosts) {
    Topology::Node& node = topology.node(local_ids[host]) = whole.node(host);
    node.ports.resize(whole.used_ports(host));
    for (Topology::Link& link : node.ports) link.peer = local_ids[link.peer];
  }
  for (const NodeId id : subnet.switches) {
    PortRef end{id, 0};
    for (Topology::Link& link : (topology.node(local_ids[id]) = whole.node(id)).ports) {
      if (leaves_subnet(whole, link)) {
        const Topology::Node& peer = whole.node(link.peer);
        if (peer.is_router) subnet.gateways.push_back({next_host, link.peer, end});
        Topology::Node& extra_host = topology.node(next_host);
        extra_host.name = peer.name;
        extra_host.is_router = peer.is_router;
        extra_host.ports = {
            {local_ids[id], end.port, link.cable, peer.ports[link.peer_port].number}};
        link.peer = next_host++;
        link.peer_port = 0;
      } else {
        link.peer = local_ids[link.peer];
      }
      ++end.port;
    }
  }
  interleave_routers(subnet.gateways);
}

/// Returns each subnet's failed links, with the nodes numbered as in that subnet.
std::vector<DownLinks> down_by_subnet(const Subnets& subnets, const Topology& whole,
                                      const DownLinks& down) {
  std::vector<DownLinks> downs(subnets.all.size());
  for (const PortRef end : down) {
    const Topology::Node& node = whole.node(end.node);
    const Subnet& subnet = subnets.all[node.subnet];
    if (node.is_router || whole.is_host(end.node) || subnet.switches.empty()) continue;
    const PortRef local{subnets.local_ids[end.node], end.port};
    downs[node.subnet].insert({local, subnet.topology.far_end(local)});
  }
  return downs;
}

std::string describe_first_failure(const Subnets& subnets, const std::vector<DownLinks>& downs) {
  for (SubnetId id = 0; id < downs.size(); ++id) {
    const Subnet& subnet = subnets.all[id];
    if (downs[id].empty() || !subnet.engine.describe_failure) continue;
    if (const std::string text = subnet.engine.describe_failure(subnet.topology, downs[id]);
        !text.empty())
      return "in subnet " + std::to_string(id) + ", " + text;
  }
  return "";
}

/// Joins the route tables of the subnets into one set of tables for the whole fabric.
class SubnetTableJoiner {
 public:
  SubnetTableJoiner(const Subnets& subnets, const RouteContext& context)
      : subnets_(subnets),
        whole_(context.topology),
        down_(context.down),
        builder_(context),
        routers_(whole_.routers()),
        states_(subnets.all.size()),
        costs_(whole_.node_count(), kFar) {
    const std::vector<DownLinks> downs = down_by_subnet(subnets, whole_, down_);
    for (SubnetId id = 0; id < states_.size(); ++id)
      route_subnet(id, downs[id], context.needs_fixed_ports);
  }

  std::vector<RouteTable> join() {
    for (std::uint32_t edge = 0; edge < builder_.edges().size(); ++edge) {
      const HostId host = builder_.edges()[edge].hosts.front();
      cost_routers(host);
      for (const NodeId router : routers_) route_router(router, edge);
      for (SubnetId id = 0; id < states_.size(); ++id)
        id == whole_.node(host).subnet ? route_within(id, edge) : route_out_of(id, edge);
    }
    return std::move(builder_.tables());
  }

 private:
  /// The cost of a path: one per link, plus kRouterCost per router, which outweighs any number of
  /// links.
  using Cost = std::int64_t;
  static constexpr Cost kRouterCost = Cost{1} << 32;
  static constexpr Cost kFar = Cost{1} << 60;

  /// How a switch sends out of its subnet towards one edge.
  struct Exit {
    RouteTable::Way way{};
    std::vector<std::size_t> choices{};  ///< indices into State::usable, in ascending order
  };

  struct State {
    std::vector<RouteTable> tables;
    std::vector<std::vector<Cost>> to_gateways;  ///< by switch and gateway

    // Cached for the previous edge, since the next edge usually has the same values.
    std::vector<Cost> beyond_gateways;
    std::vector<std::size_t> usable;  ///< the gateways that are the best for some switch
    std::vector<Exit> exits;          ///< by switch
  };

  SwitchIndex local_index(NodeId id) const {
    return subnets_.local_ids[id] - subnets_.all[whole_.node(id).subnet].topology.host_count();
  }
  RouteTable& table_of(NodeId id) { return builder_.tables()[id - whole_.host_count()]; }

  void route_subnet(SubnetId id, const DownLinks& down, bool needs_fixed_ports) {
    const Subnet& subnet = subnets_.all[id];
    State& state = states_[id];
    if (subnet.switches.empty()) return;
    state.tables = subnet.engine.make({subnet.topology, down, needs_fixed_ports});
    for (const NodeId node : subnet.switches) {
      std::vector<Cost>& costs = state.to_gateways.emplace_back();
      for (const Subnet::Gateway& gateway : subnet.gateways)
        costs.push_back(down_.count(gateway.way_out) != 0 ? kFar : links_to(node, gateway.host));
    }
  }

  /// Counts the links from a switch to a host, by the subnet's own tables. `host` is numbered as in
  /// the subnet.
  Cost links_to(NodeId start, HostId host) const {
    const SubnetId id = whole_.node(start).subnet;
    const Topology& topology = subnets_.all[id].topology;
    Cost links = 0;
    for (NodeId at = subnets_.local_ids[start]; at != host; ++links) {
      if (topology.is_host(at) || links > topology.switch_count()) return kFar;
      const RouteTable& table = states_[id].tables[at - topology.host_count()];
      if (!table.reaches(host)) return kFar;
      at = topology.link({at, table.usual_port(host)}).peer;
    }
    return links;
  }

  /// Returns the cost from a router's port to a host, using the routers' costs found so far.
  Cost cost_by(PortRef end, HostId host) const {
    const NodeId peer = whole_.link(end).peer;
    if (whole_.is_host(peer))
      return peer == host && !leaves_subnet(whole_, whole_.link(end)) ? 0 : kFar;
    if (down_.count(end) != 0) return kFar;
    if (whole_.node(peer).is_router) return costs_[peer] + 1;
    const SubnetId id = whole_.node(peer).subnet;
    const Subnet& subnet = subnets_.all[id];
    if (subnet.switches.empty()) return kFar;
    if (id == whole_.node(host).subnet) return links_to(peer, subnets_.local_ids[host]) + 1;
    const std::vector<Cost>& to_gateways = states_[id].to_gateways[local_index(peer)];
    Cost min_cost = kFar;
    for (std::size_t i = 0; i < to_gateways.size(); ++i)
      min_cost = std::min(min_cost, 1 + to_gateways[i] + costs_[subnet.gateways[i].router]);
    return min_cost;
  }

  void cost_routers(HostId host) {
    for (const NodeId router : routers_) costs_[router] = kFar;
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (const NodeId router : routers_) {
        for (PortRef end{router, 0}; end.port < whole_.port_count(router); ++end.port) {
          const Cost cost = kRouterCost + cost_by(end, host);
          has_changed = has_changed || cost < costs_[router];
          costs_[router] = std::min(costs_[router], cost);
        }
      }
    }
  }

  void route_router(NodeId router, std::uint32_t edge) {
    RouteTable& table = table_of(router);
    if (costs_[router] == kFar || table.own_edge == edge) return;
    const std::vector<HostId>& hosts = builder_.edges()[edge].hosts;
    PortGroup ports;
    for (PortRef end{router, 0}; end.port < whole_.port_count(router); ++end.port) {
      if (kRouterCost + cost_by(end, hosts.front()) == costs_[router]) ports.push_back(end.port);
    }
    table.way_to_edge[edge] = builder_.way_by(router - whole_.host_count(), ports);
    if (table.fixed_port.empty()) return;
    // The remainder of this division has already chosen the router, so the quotient chooses the
    // port.
    for (const HostId host : hosts)
      table.fixed_port[host] = ports[host / routers_.size() % ports.size()];
  }

  void route_within(SubnetId id, std::uint32_t edge) {
    const std::vector<HostId>& hosts = builder_.edges()[edge].hosts;
    for (const NodeId node : subnets_.all[id].switches) {
      const RouteTable& own = states_[id].tables[local_index(node)];
      const std::uint32_t own_edge = (*own.attachments)[subnets_.local_ids[hosts.front()]].edge;
      RouteTable& table = table_of(node);
      table.way_to_edge[edge] =
          builder_.way_by(node - whole_.host_count(), own.groups[own.way_to_edge[own_edge].group]);
      if (table.fixed_port.empty()) continue;
      for (const HostId host : hosts)
        table.fixed_port[host] = own.fixed_port[subnets_.local_ids[host]];
    }
  }

  /// For a fixed port, each switch takes its first best gateway at or after an index that depends
  /// only on the host. So every switch on the path picks the same gateway, as if the packet carried
  /// the LID of that router port.
  void route_out_of(SubnetId id, std::uint32_t edge) {
    const Subnet& subnet = subnets_.all[id];
    const State& state = states_[id];
    find_exits(id);
    for (SwitchIndex index = 0; index < state.exits.size(); ++index) {
      const auto& [way, choices] = state.exits[index];
      RouteTable& table = table_of(subnet.switches[index]);
      table.way_to_edge[edge] = way;
      if (table.fixed_port.empty() || choices.empty()) continue;
      for (const HostId host : builder_.edges()[edge].hosts) {
        const auto next =
            std::lower_bound(choices.begin(), choices.end(), host % state.usable.size());
        const std::size_t gateway = state.usable[next != choices.end() ? *next : choices.front()];
        table.fixed_port[host] = state.tables[index].usual_port(subnet.gateways[gateway].host);
      }
    }
  }

  void find_exits(SubnetId id) {
    const Subnet& subnet = subnets_.all[id];
    State& state = states_[id];
    std::vector<Cost> beyond;
    for (const Subnet::Gateway& gateway : subnet.gateways) beyond.push_back(costs_[gateway.router]);
    if (beyond == state.beyond_gateways) return;
    state.beyond_gateways = beyond;
    std::vector<std::vector<std::size_t>> nearest;
    std::set<std::size_t> usable;
    for (const std::vector<Cost>& to_gateways : state.to_gateways) {
      std::vector<std::size_t>& own = nearest.emplace_back();
      Cost min_cost = kFar - 1;
      for (std::size_t i = 0; i < beyond.size(); ++i) {
        const Cost cost = to_gateways[i] + beyond[i];
        if (cost < min_cost) own.clear();
        if ((min_cost = std::min(min_cost, cost)) == cost) own.push_back(i);
      }
      usable.insert(own.begin(), own.end());
    }
    state.usable.assign(usable.begin(), usable.end());
    state.exits.clear();
    for (SwitchIndex index = 0; index < nearest.size(); ++index)
      state.exits.push_back(exit_by(id, index, nearest[index]));
  }

  Exit exit_by(SubnetId id, SwitchIndex index, const std::vector<std::size_t>& gateways) {
    const Subnet& subnet = subnets_.all[id];
    const State& state = states_[id];
    const RouteTable& own = state.tables[index];
    Exit exit;
    std::set<PortId> ports;
    for (const std::size_t gateway : gateways) {
      const HostId host = subnet.gateways[gateway].host;
      ports.insert(own.usual_port(host));
      ports.insert(own.group_to(host).begin(), own.group_to(host).end());
      exit.choices.push_back(static_cast<std::size_t>(
          std::lower_bound(state.usable.begin(), state.usable.end(), gateway) -
          state.usable.begin()));
    }
    exit.way =
        builder_.way_by(subnet.switches[index] - whole_.host_count(), {ports.begin(), ports.end()});
    return exit;
  }

  const Subnets& subnets_;
  const Topology& whole_;
  const DownLinks& down_;
  RouteTableBuilder builder_;
  std::vector<NodeId> routers_;
  std::vector<State> states_;  ///< by subnet
  std::vector<Cost> costs_;    ///< by node: the cost from each router to the current edge
};

}  // namespace

RouteEngine route_between_subnets(const Topology& topology,
                                  const std::function<RouteEngine(const Topology&)>& engine_for) {
  const auto subnets = std::make_shared<Subnets>();
  subnets->all.resize(topology.subnet_count);
  subnets->local_ids.resize(topology.node_count());
  std::vector<std::vector<HostId>> hosts(topology.subnet_count);
  for (NodeId id = 0; id < topology.node_count(); ++id) {
    const Topology::Node& node = topology.node(id);
    if (node.is_router) continue;
    (topology.is_host(id) ? hosts[node.subnet] : subnets->all[node.subnet].switches).push_back(id);
  }
  RouteEngine joined{[subnets](const RouteContext& context) {
    return SubnetTableJoiner(*subnets, context).join();
  }};
  joined.describe_failure = [subnets](const Topology& whole, const DownLinks& down) {
    return describe_first_failure(*subnets, down_by_subnet(*subnets, whole, down));
  };
  for (SubnetId id = 0; id < topology.subnet_count; ++id) {
    Subnet& subnet = subnets->all[id];
    cut_out(topology, hosts[id], subnet, subnets->local_ids);
    if (subnet.switches.empty()) continue;
    const RouteEngine& own = subnet.engine = engine_for(subnet.topology);
    joined.findings.insert(joined.findings.end(), own.findings.begin(), own.findings.end());
    joined.leaves_no_choice = joined.leaves_no_choice || own.leaves_no_choice;
    joined.loop_remedy = own.loop_remedy;
  }
  return joined;
}

}  // namespace weft
