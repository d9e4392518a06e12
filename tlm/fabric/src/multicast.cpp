#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/fabric/aggregation_tree.hpp>
#include <weft/fabric/detail/route_loops.hpp>
#include <weft/fabric/multicast.hpp>

namespace weft {
namespace {

void check_fabric_multicasts(const FabricPlan& plan) {
  if (!plan.has_packets) throw ValueError("multicast needs packets", R"(set fidelity = "packet")");
  if (!plan.hca_configs.front().transport_traits.multicasts) {
    throw ValueError("multicast needs RDMA's datagrams, which this transport lacks",
                     "use RDMA's transport, on InfiniBand, Omni-Path or RoCEv2");
  }
  if (const Framing& framing = plan.link.framing;
      framing.global_header_bytes() > 0 && !framing.has_global_packets) {
    throw ValueError("the buffers have no room for a multicast packet's global route header",
                     "set link.multicast = true");
  }
  if (plan.topology.servers.gpus_per_adapter > 1) {
    throw ValueError("the members of a multicast group each need an adapter of their own",
                     "remove server.gpus_per_adapter");
  }
  if (plan.multicast_groups.size() == kMaxMulticastGroups) {
    throw ValueError(
        fmt::format("there are more than {} multicast groups", with_commas(kMaxMulticastGroups)),
        "use fewer");
  }
}

void check_members(const FabricPlan& plan, const std::vector<HostId>& members) {
  const Topology& topology = plan.topology;
  if (members.size() < 2 || std::adjacent_find(members.begin(), members.end()) != members.end() ||
      members.back() >= topology.host_count()) {
    throw ValueError("a multicast group needs two hosts or more",
                     fmt::format("list each once, from 0 to {}", topology.host_count() - 1));
  }
  for (const HostId host : members) {
    if (topology.are_in_two_subnets(members.front(), host)) {
      throw ValueError(
          fmt::format("hosts {} and {} are in two subnets, and no router passes a multicast on",
                      members.front(), host),
          "choose the ranks of one subnet");
    }
    if (topology.first_host_of_part(host) == topology.first_host_of_part(members.front())) continue;
    throw ValueError(
        fmt::format("no multicast tree can join hosts {} and {}, since no path joins their first "
                    "links",
                    members.front(), host),
        "choose other ranks");
  }
}

/// Checks the members and every switch, since a fault can move a tree to any switch.
void check_devices_multicast(const FabricPlan& plan, const std::vector<HostId>& members) {
  const auto check = [&](NodeId node) {
    if (plan.model_of(node).follows_config) return;
    throw ValueError("the model of " + plan.topology.node(node).name + " does not multicast",
                     "use Weft's own switches and adapters");
  };
  for (const HostId host : members) check(host);
  if (!plan.multicast_groups.empty()) return;
  for (NodeId node = plan.topology.host_count(); node < plan.topology.node_count(); ++node)
    check(node);
}

void mark_tree(const Topology& topology, const AggregationTree& tree, HostId group,
               std::vector<RouteTable>& tables) {
  for (const auto& [node, branch] : tree.branches) {
    PortGroup& ports = tables[node - topology.host_count()].group_ports[group] = branch.children;
    if (branch.parent) ports.push_back(*branch.parent);
    std::sort(ports.begin(), ports.end());
  }
}

/// Returns the links of a grid that are outside its master tree. The master tree has one line along
/// x through the middle, the lines along y that cross that line, and all the lines along z. A copy
/// then turns against dimension order only in the middle, and a packet that has left the
/// middle never returns to it. The tree crosses a dateline only if that ring is broken.
DownLinks links_off_master_tree(const Topology& topology, const DownLinks& down) {
  DownLinks links;
  if (!topology.grid) return links;
  const SwitchGrid& grid = *topology.grid;
  const SwitchGraph graph = switch_graph(topology, down);
  const auto is_whole = [&](SwitchIndex index, int dimension) {
    for (int place = 0; place + 1 < grid.sizes[dimension]; ++place) {
      const std::vector<Neighbour>& neighbours = graph[grid.moved(index, dimension, place)];
      if (std::none_of(neighbours.begin(), neighbours.end(), [&](const Neighbour& next) {
            return next.index == grid.moved(index, dimension, place + 1);
          }))
        return false;
    }
    return true;
  };
  for (SwitchIndex index = 0; index < graph.size(); ++index) {
    for (const Neighbour& next : graph[index]) {
      const int dimension = grid.heading(index, next.index).dimension;
      const int rise = grid.coordinate(next.index, dimension) - grid.coordinate(index, dimension);
      bool is_off = std::abs(rise) > 1 && is_whole(index, dimension);
      for (int later = dimension + 1; later < SwitchGrid::kDimensions; ++later)
        is_off = is_off || grid.coordinate(index, later) != (grid.sizes[later] - 1) / 2;
      if (is_off) links.insert({topology.host_count() + index, next.port});
    }
  }
  return links;
}

SwitchIndex first_switch_of(const Topology& topology, HostId host) {
  return topology.link({host, 0}).peer - topology.host_count();
}

/// Returns the links that are down, plus the links outside the master tree if that tree connects
/// all the members.
DownLinks links_to_avoid(const Topology& topology, const std::vector<HostId>& members,
                         const DownLinks& down) {
  DownLinks links = links_off_master_tree(topology, down);
  if (links.empty()) return down;
  links.insert(down.begin(), down.end());
  const PathsToRoots paths(switch_graph(topology, links), {first_switch_of(topology, members[0])});
  const bool joins_all = std::all_of(members.begin(), members.end(), [&](HostId host) {
    return paths.distance[first_switch_of(topology, host)] != PathsToRoots::kUnreached;
  });
  return joins_all ? links : down;
}

/// Lays one tree over each set of members that the working links connect.
void lay_trees(const FabricPlan& plan, HostId group, DownLinks down, TreePlanner& planner,
               std::vector<RouteTable>& tables) {
  const Topology& topology = plan.topology;
  for (const NodeId router : topology.routers()) {  // a tree stays within its subnet
    for (PortRef end{router, 0}; end.port < topology.port_count(router); ++end.port) {
      if (!topology.is_host(topology.link(end).peer)) down.insert({end, topology.far_end(end)});
    }
  }
  std::vector<HostId> left = plan.members_of(group);
  if (topology.is_host(topology.link({left.front(), 0}).peer)) return;  // two hosts with no switch
  down = links_to_avoid(topology, left, down);
  const SwitchGraph graph = switch_graph(topology, down);
  while (!left.empty()) {
    const PathsToRoots paths(graph, {first_switch_of(topology, left.front())});
    const auto joined = std::stable_partition(left.begin(), left.end(), [&](HostId host) {
      return paths.distance[first_switch_of(topology, host)] == PathsToRoots::kUnreached;
    });
    const auto trees = planner.take_all({std::vector(joined, left.end())}, down);
    mark_tree(topology, trees.value().front(), group, tables);
    left.erase(joined, left.end());
  }
}

/// A packet that enters a switch by one port of a tree waits for all the tree's other ports there.
OtherWaits waits_in_trees(const Topology& topology, const std::vector<RouteTable>& tables) {
  OtherWaits waits;
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
    for (auto [group, ports] : tables[node - topology.host_count()].group_ports) {
      const auto is_to_host = [&](PortId id) {
        return topology.is_host(topology.link({node, id}).peer);
      };
      ports.erase(std::remove_if(ports.begin(), ports.end(), is_to_host), ports.end());
      for (const PortId ingress : ports) {
        for (const PortId egress : ports) {
          if (egress != ingress) waits[topology.far_end({node, ingress})].insert({node, egress});
        }
      }
    }
  }
  return waits;
}

/// Reports a loop that only the trees create, and returns true if there is one. `when` is the start
/// of the message.
bool report_loop(FabricPlan& plan, const std::vector<RouteTable>& tables, bool has_detours,
                 const std::string& when) {
  const Topology& topology = plan.topology;
  const std::vector<PortRef> loop =
      find_route_loop(topology, tables, has_detours, waits_in_trees(topology, tables));
  if (loop.empty() || !find_route_loop(topology, tables, has_detours).empty()) return false;
  plan.findings.push_back(
      {"loop", topology.describe_port(loop.front()),
       fmt::format("{}multicast closes a {} loop, in which traffic that shares a lane can "
                   "deadlock: {}; a group that has a priority to itself is safe",
                   when, plan.link.by_flow_control("credit", "pause"),
                   describe_cycle(topology, loop))});
  return true;
}

/// Reports the first loop that the trees create, in any of the route tables that the run will use.
void review_trees(FabricPlan& plan) {
  const Topology& topology = plan.topology;
  if (plan.link.lossless_lanes == 0) return;
  if (topology.shape != Topology::Shape::kTree && report_loop(plan, plan.routes, false, "")) return;
  std::set<Picoseconds> changes;
  for (const Fault& fault : plan.faults) {
    if (fault.kind != Fault::Kind::kLinkDown || topology.is_host(fault.place.node) ||
        topology.is_host(topology.link(fault.place).peer))
      continue;
    changes.insert(fault.start_ps + fault.reroute_ps);
    if (fault.end_ps != kNever) changes.insert(fault.end_ps + fault.reroute_ps);
  }
  std::set<DownLinks> tried{DownLinks()};
  for (const Picoseconds time : changes) {
    const DownLinks down = links_down(plan.faults, topology, time, true);
    if (tried.insert(down).second &&
        report_loop(plan, plan.routes_without(down), true,
                    "once the routes change at " + format_duration(time) + ", "))
      return;
  }
}

}  // namespace

HostId add_multicast_group(FabricPlan& plan, std::vector<HostId> members) {
  std::sort(members.begin(), members.end());
  check_fabric_multicasts(plan);
  check_members(plan, members);
  check_devices_multicast(plan, members);
  plan.multicast_groups.push_back(std::move(members));
  return kFirstMulticastGroup + static_cast<HostId>(plan.multicast_groups.size() - 1);
}

void route_multicast_groups(FabricPlan& plan) {
  if (plan.multicast_groups.empty()) return;
  TreePlanner planner(plan.topology);
  for (HostId index = 0; index < plan.multicast_groups.size(); ++index)
    lay_trees(plan, kFirstMulticastGroup + index, {}, planner, plan.routes);
  for (RouteTable& table : plan.routes) table.has_groups = true;
  review_trees(plan);
}

/// A member whose own link is down stays in its tree, and its copies are dropped at that link.
void reroute_multicast_groups(const FabricPlan& plan, const DownLinks& down,
                              std::vector<RouteTable>& tables) {
  if (plan.multicast_groups.empty()) return;
  const Topology& topology = plan.topology;
  DownLinks between_switches;
  std::set<HostId> broken;
  for (const PortRef end : down) {
    if (topology.is_host(end.node) || topology.is_host(topology.link(end).peer)) continue;
    between_switches.insert(end);
    for (const auto& [group, ports] : plan.routes[end.node - topology.host_count()].group_ports) {
      if (std::binary_search(ports.begin(), ports.end(), end.port)) broken.insert(group);
    }
  }
  for (std::size_t index = 0; index < tables.size(); ++index) {
    tables[index].has_groups = true;
    tables[index].group_ports = plan.routes[index].group_ports;
    for (const HostId group : broken) tables[index].group_ports.erase(group);
  }
  TreePlanner planner(topology);
  for (const HostId group : broken) lay_trees(plan, group, between_switches, planner, tables);
}

void check_multicast(const FabricPlan& plan, const Message& message) {
  const HostId index = message.destination - kFirstMulticastGroup;
  if (index >= plan.multicast_groups.size()) {
    throw ValueError(fmt::format("host {} does not exist", message.destination),
                     fmt::format("the fabric has hosts 0 to {}, and no multicast group {}",
                                 plan.topology.host_count() - 1, index));
  }
  const std::vector<HostId>& members = plan.multicast_groups[index];
  if (!std::binary_search(members.begin(), members.end(), message.source)) {
    throw ValueError(
        fmt::format("host {} sends to a multicast group that it is not in", message.source),
        "make it a member");
  }
  if (message.is_atomic())
    throw ValueError("an atomic has one responder, and cannot be multicast", "remove op");
  if (message.transport != ServiceType::kDatagram)
    throw ValueError("only datagrams can be multicast", R"(set transport = "ud")");
}

std::vector<PortRef> multicast_ports(const FabricPlan& plan, HostId sender, HostId group) {
  const Topology& topology = plan.topology;
  std::vector<PortRef> ports{{sender, 0}};
  for (std::size_t place = 0; place < ports.size(); ++place) {
    const PortRef ingress = topology.far_end(ports[place]);
    if (topology.is_host(ingress.node)) continue;
    for (const PortId id :
         plan.routes[ingress.node - topology.host_count()].ports_of_group(group)) {
      if (id != ingress.port) ports.push_back({ingress.node, id});
    }
  }
  return ports;
}

}  // namespace weft
