#pragma once

#include <weft/fabric/route_engine.hpp>

namespace weft {

/// Returns the routing engine of a topology with routers. Each subnet gets its own engine from
/// `engine_for`, and that engine sees each router port as one more host. A packet for another
/// subnet goes to such a port. The port is chosen for the fewest routers on the path, and then for
/// the fewest links.
RouteEngine route_between_subnets(const Topology& topology,
                                  const std::function<RouteEngine(const Topology&)>& engine_for);

}  // namespace weft
