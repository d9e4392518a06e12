#pragma once

#include <vector>

#include <weft/fabric/switch_graph.hpp>
#include <weft/switch/route_table.hpp>

namespace weft {

/// Returns the shortest-path routes of each switch, in the order of the switches, without the links
/// that are down. A destination that cannot be reached has an empty port group.
///
/// With `fixed_ports`, each switch also gets one port for each host, chosen as a subnet manager's
/// fat-tree engine does. Each host gets a trunk: the least used path from the host up through the
/// tiers. Other switches join the trunk as early as they can. In a full fat tree, traffic to
/// different hosts then never shares a downward link, and a shift pattern shares no link at all.
///
/// In a topology without tiers, each switch takes its least used port. If the resulting tables
/// could deadlock, they are made again from only the paths that `rank_switches` allows.
std::vector<RouteTable> compute_routes(const Topology& topology, bool fixed_ports,
                                       const DownLinks& down = {});

}  // namespace weft
