// Builds the topology of a fabric that has routers between InfiniBand subnets.
#pragma once

#include <set>
#include <vector>

#include <weft/fabric/topology.hpp>

namespace weft {

/// Joins several topologies into one. Hosts are numbered through the pieces in order. The switches
/// of the second piece get names such as `leaf0_subnet1`, and so on. Routers are merged if they
/// have the same GUID, or the same label and no GUID. Throws ValueError if the result exceeds a
/// size limit.
Topology join_at_routers(const std::vector<Topology>& pieces,
                         const std::set<NodeId>& left_out = {});

/// Returns the routers that lead to fewer than two subnets.
std::set<NodeId> find_lone_routers(const Topology& topology);

/// Applies `fabric.subnets` to a topology, and numbers its subnets. Throws ValueError.
Topology with_subnets(Topology topology, const Settings& settings);

}  // namespace weft
