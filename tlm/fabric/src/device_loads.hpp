#pragma once

#include <vector>

#include <weft/fabric/topology.hpp>

namespace weft {

/// Estimates the cost of simulating each node, assuming that all traffic climbs to the top tier.
struct DeviceLoads {
  /// An empty `host_loads` means that all hosts have the same load.
  DeviceLoads(const Topology& topology, const std::vector<double>& host_loads);

  std::vector<double> of_node;
  double total = 0;
  /// All the nodes from the bottom up: the hosts, then their switches in the same order, and so on.
  std::vector<NodeId> upwards;
  std::vector<int> heights;  ///< each node's distance from the nearest host, in links
};

}  // namespace weft
