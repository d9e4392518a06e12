#pragma once

#include <vector>

#include <weft/fabric/switch_graph.hpp>
#include <weft/switch/route_table.hpp>

namespace weft {

/// The shortest-path routes of each switch, in the order of the switches, without the links that
/// are down. A destination that cannot be reached has an empty group.
///
/// With `fixed_ports`, each switch also gets one port for each host, chosen as a subnet manager's
/// fat-tree engine does. A host is given a trunk: the least-used way from it up through the tiers.
/// Other switches join the trunk as early as they can, so traffic to different hosts of a full fat
/// tree never shares a downward link, and a shift never shares any. Where there are no tiers, each
/// switch takes its least-used port. If those tables could deadlock, they are made again from the
/// ways that `rank_switches` allows.
std::vector<RouteTable> compute_routes(const Topology& topology, bool fixed_ports,
                                       const DownLinks& down = {});

}  // namespace weft
