#pragma once

#include <weft/fabric/fabric_plan.hpp>

namespace weft {

/// Returns a node's name, followed in quotes by its label from the topology file, if it has one.
std::string name_and_label(const Topology::Node& node);

/// Returns the topology in Graphviz's DOT language.
std::string graphviz_of(const Topology& topology);

/// Describes the route between two hosts, one link per line, as `ibtracert` does. Where the routing
/// policy has a choice, it follows the first port and lists the others. Throws ValueError for a
/// host that does not exist.
std::string describe_route(const FabricPlan& plan, HostId source, HostId destination);

}  // namespace weft
