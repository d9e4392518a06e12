#pragma once

#include <array>

#include <weft/fabric/topology.hpp>

namespace weft {

/// Describes a folded Clos network of two or three tiers. In a pod, every leaf is linked to every
/// spine. The n-th spines of all pods share one set of cores.
struct Clos {
  std::int64_t pods = 1;
  std::int64_t leaves_per_pod = 1;
  std::int64_t spines_per_pod = 1;
  std::int64_t hosts_per_leaf = 1;
  std::int64_t cores_per_spine = 0;
  /// The number of parallel links between a leaf and a spine, and between a spine and a core.
  std::int64_t leaf_links = 1;
  std::int64_t core_links = 1;
  std::array<Cable, 3> cables{};  ///< host to leaf, leaf to spine, and spine to core

  /// Builds the network. Hosts are numbered leaf by leaf, and use a leaf's lowest ports. Throws
  /// ValueError if the network exceeds a size limit.
  Topology build() const;

  /// Adds the spines and cores above existing leaves. The leaves need not fill the last pod.
  void add_upper_tiers(Topology& topology, NodeId first_leaf) const;
};

}  // namespace weft
