#pragma once

#include <weft/fabric/topology.hpp>
#include <weft/switch/route_table.hpp>

namespace weft {

/// The capacity that a fabric's routes leave idle, whatever the traffic: the ports between switches
/// by which no route from one host to another leaves.
struct UnusedPorts {
  UnusedPorts(const Topology& topology, const std::vector<RouteTable>& routes);

  std::int64_t count = 0;
  std::int64_t between_switches = 0;  ///< used or not
  std::int64_t idle_switches = 0;     ///< without hosts, and on no route
  PortRef first;
};

}  // namespace weft
