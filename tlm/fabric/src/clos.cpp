#include <weft/fabric/detail/clos.hpp>

namespace weft {

Topology Clos::build() const {
  Topology topology(pods * leaves_per_pod * hosts_per_leaf);
  const NodeId first_leaf = topology.add_switches("leaf", pods * leaves_per_pod);
  for (HostId host = 0; host < topology.host_count(); ++host) {
    topology.connect(host, first_leaf + static_cast<NodeId>(host / hosts_per_leaf), cables[0]);
  }
  add_upper_tiers(topology, first_leaf);
  return topology;
}

void Clos::add_upper_tiers(Topology& topology, NodeId first_leaf) const {
  const NodeId first_spine = topology.add_switches("spine", pods * spines_per_pod);
  const NodeId first_core = topology.add_switches("core", spines_per_pod * cores_per_spine);
  for (std::int64_t leaf = 0; leaf < first_spine - first_leaf; ++leaf) {
    for (std::int64_t up = 0; up < spines_per_pod; ++up) {
      const std::int64_t spine = leaf / leaves_per_pod * spines_per_pod + up;
      topology.connect(first_leaf + static_cast<NodeId>(leaf),
                       first_spine + static_cast<NodeId>(spine), cables[1], leaf_links);
    }
  }
  for (std::int64_t spine = 0; spine < pods * spines_per_pod; ++spine) {
    for (std::int64_t up = 0; up < cores_per_spine; ++up) {
      const std::int64_t core = spine % spines_per_pod * cores_per_spine + up;
      topology.connect(first_spine + static_cast<NodeId>(spine),
                       first_core + static_cast<NodeId>(core), cables[2], core_links);
    }
  }
  topology.shape = Topology::Shape::kTree;
}

}  // namespace weft
