#pragma once

#include <weft/fabric/topology.hpp>
#include <weft/switch/route_table.hpp>

namespace weft {

/// Counts the ports between switches that no route between two hosts uses. Their capacity is idle
/// whatever the traffic.
struct UnusedPorts {
  UnusedPorts(const Topology& topology, const std::vector<RouteTable>& routes);

  std::int64_t count = 0;
  std::int64_t between_switches = 0;  ///< all the ports between switches, used or not
  std::int64_t idle_switches = 0;     ///< switches with no hosts that no route crosses
  PortRef first;
};

}  // namespace weft
