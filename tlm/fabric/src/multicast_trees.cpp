// Lays the trees that carry multicast packets, and checks that they cannot deadlock.

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/fabric/aggregation_tree.hpp>
#include <weft/fabric/detail/route_loops.hpp>
#include <weft/fabric/multicast.hpp>

namespace weft {
namespace {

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

/// Adds the links between routers and switches, since a tree stays within its subnet.
DownLinks with_router_links(const Topology& topology, DownLinks links) {
  for (const NodeId router : topology.routers()) {
    for (PortRef end{router, 0}; end.port < topology.port_count(router); ++end.port) {
      if (!topology.is_host(topology.link(end).peer)) links.insert({end, topology.far_end(end)});
    }
  }
  return links;
}

/// Lays the trees of any number of groups, for one set of links that are down.
class MulticastTrees {
 public:
  MulticastTrees(const FabricPlan& plan, const DownLinks& down)
      : plan_(plan),
        planner_(plan.topology),
        working_(plan.topology, with_router_links(plan.topology, down)) {
    DownLinks off_master = links_off_master_tree(plan.topology, working_.avoided);
    if (off_master.empty()) return;
    off_master.insert(working_.avoided.begin(), working_.avoided.end());
    master_.emplace(plan.topology, std::move(off_master));
  }

  /// Lays one tree over each set of the group's members that the working links connect. It keeps to
  /// a grid's master tree if that connects all the members.
  void lay(HostId group, std::vector<RouteTable>& tables) {
    const Topology& topology = plan_.topology;
    std::vector<HostId> left = plan_.members_of(group);
    if (topology.is_host(topology.link({left.front(), 0}).peer)) return;  // two hosts, no switch
    const UsableLinks& links = master_ && connects(*master_, left) ? *master_ : working_;
    while (!left.empty()) {
      const PathsToRoots paths(links.graph, {first_switch_of(topology, left.front())});
      const auto joined = std::stable_partition(left.begin(), left.end(),
                                                [&](HostId host) { return !reaches(paths, host); });
      const auto trees = planner_.take_all({std::vector(joined, left.end())}, links.avoided);
      mark_tree(topology, trees.value().front(), group, tables);
      left.erase(joined, left.end());
    }
  }

 private:
  struct UsableLinks {
    UsableLinks(const Topology& topology, DownLinks links)
        : avoided(std::move(links)), graph(switch_graph(topology, avoided)) {}

    DownLinks avoided;
    SwitchGraph graph;
  };

  bool reaches(const PathsToRoots& paths, HostId host) const {
    return paths.distance[first_switch_of(plan_.topology, host)] != PathsToRoots::kUnreached;
  }

  bool connects(const UsableLinks& links, const std::vector<HostId>& hosts) const {
    const PathsToRoots paths(links.graph, {first_switch_of(plan_.topology, hosts.front())});
    return std::all_of(hosts.begin(), hosts.end(),
                       [&](HostId host) { return reaches(paths, host); });
  }

  const FabricPlan& plan_;
  TreePlanner planner_;
  UsableLinks working_;
  std::optional<UsableLinks> master_;  ///< unset unless a grid has links outside its master tree
};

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

void route_multicast_groups(FabricPlan& plan) {
  if (plan.multicast_groups.empty()) return;
  MulticastTrees trees(plan, {});
  for (HostId index = 0; index < plan.multicast_groups.size(); ++index)
    trees.lay(kFirstMulticastGroup + index, plan.routes);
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
  if (broken.empty()) return;
  MulticastTrees trees(plan, between_switches);
  for (const HostId group : broken) trees.lay(group, tables);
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
