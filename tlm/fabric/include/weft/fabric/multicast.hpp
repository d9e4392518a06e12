// Multicast groups, and the trees that carry their packets.
#pragma once

#include <vector>

#include <weft/fabric/fabric_plan.hpp>

namespace weft {

/// Adds a multicast group. Returns the `destination` with which a member sends to all the other
/// members. Throws ValueError.
HostId add_multicast_group(FabricPlan& plan, std::vector<HostId> members);

/// Adds the groups' trees to the plan's routes, and reports any loop that the trees create. Call it
/// once the plan has all its groups.
void route_multicast_groups(FabricPlan& plan);

/// Adds the plan's trees to tables that were computed without some links. A tree that has lost a
/// link between two switches is laid again. If its members are no longer connected, each part gets
/// its own tree.
void reroute_multicast_groups(const FabricPlan& plan, const DownLinks& down,
                              std::vector<RouteTable>& tables);

/// Checks a message whose destination is a group. Throws ValueError unless its source can multicast
/// it.
void check_multicast(const FabricPlan& plan, const Message& message);

/// Returns the ports by which a sender's packets leave each device while all links are up.
std::vector<PortRef> multicast_ports(const FabricPlan& plan, HostId sender, HostId group);

}  // namespace weft
