#pragma once

#include <vector>

#include <weft/fabric/topology.hpp>

namespace weft {

/// Roughly what each node will cost to simulate, if all traffic climbs as far as it can.
struct DeviceLoads {
  /// `host_loads` may be empty, for equal ones.
  DeviceLoads(const Topology& topology, const std::vector<double>& host_loads);

  std::vector<double> of_node;
  double total = 0;
  /// All nodes: the hosts, then their switches in the same order, and so on upwards.
  std::vector<NodeId> upwards;
  std::vector<int> heights;  ///< by node: the links from it to the nearest host
};

}  // namespace weft
