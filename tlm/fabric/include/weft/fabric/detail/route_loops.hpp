#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include <weft/fabric/topology.hpp>
#include <weft/switch/route_table.hpp>

namespace weft {

/// For each port, further ports that it may have to wait for, beyond those that the routes imply.
/// These waits are in a priority's own lane.
using OtherWaits = std::map<PortRef, std::set<PortRef>>;

/// Searches for a cycle of ports in which each may have to wait for the next. Such a wait exists if
/// some route uses the two ports in a row, in the lanes that the topology's scheme gives it.
/// Returns an empty vector if the routes cannot deadlock. A switch with fixed ports uses only
/// those, and any other switch may use its whole port group.
std::vector<PortRef> find_route_loop(const Topology& topology,
                                     const std::vector<RouteTable>& routes,
                                     bool has_detours = false, const OtherWaits& other_waits = {});

/// Returns, in order, the vertices of a cycle that can be reached from `starts` in a directed
/// graph. The result is empty if there is no cycle.
std::vector<std::uint64_t> find_cycle(
    const std::vector<std::uint64_t>& starts,
    const std::function<std::vector<std::uint64_t>(std::uint64_t)>& successors);

/// Encodes a port and a lane step as a vertex for `find_cycle`. The next two functions decode it.
constexpr std::uint64_t vertex_of(PortRef end, int lane_step = 0) {
  return static_cast<std::uint64_t>(lane_step) << 48 | std::uint64_t{end.node} << 16 | end.port;
}
constexpr PortRef port_of(std::uint64_t vertex) {
  return {static_cast<NodeId>(vertex >> 16), static_cast<PortId>(vertex)};
}
constexpr int lane_step_of(std::uint64_t vertex) { return static_cast<int>(vertex >> 48); }

/// Returns text of the form "a port 1 -> b port 2 -> a".
std::string describe_cycle(const Topology& topology, const std::vector<PortRef>& cycle);

}  // namespace weft
