#include "device_loads.hpp"

#include <algorithm>
#include <numeric>

namespace weft {
namespace {

/// Every host gets this fraction of the mean load on top of its own, so that idle hosts are spread
/// over the partitions too.
constexpr double kIdleShare = 0.01;
constexpr int kUnseen = -1;

}  // namespace

DeviceLoads::DeviceLoads(const Topology& topology, const std::vector<double>& host_loads)
    : of_node(topology.node_count()), heights(topology.node_count(), kUnseen) {
  const double mean =
      std::accumulate(host_loads.begin(), host_loads.end(), 0.0) / topology.host_count();
  upwards.reserve(topology.node_count());
  for (HostId host = 0; host < topology.host_count(); ++host) {
    of_node[host] = mean > 0 ? host_loads[host] / mean + kIdleShare : 1;
    heights[host] = 0;
    upwards.push_back(host);
  }
  for (std::size_t place = 0; place < upwards.size(); ++place) {
    const NodeId node = upwards[place];
    std::vector<NodeId> above;
    for (const Topology::Link& link : topology.node(node).ports) {
      if (heights[link.peer] == kUnseen) {
        heights[link.peer] = heights[node] + 1;
        upwards.push_back(link.peer);
      }
      if (heights[link.peer] > heights[node]) above.push_back(link.peer);
    }
    for (const NodeId upper : above)
      of_node[upper] += of_node[node] / static_cast<double>(above.size());
    // A packet passes through the lower tiers twice, up and down, but through the top tier once.
    if (above.empty() && heights[node] > 1) of_node[node] /= 2;
    total += of_node[node];
  }
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
    if (heights[node] == kUnseen) upwards.push_back(node);
  }
}

}  // namespace weft
