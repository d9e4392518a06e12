#pragma once

#include <weft/fabric/topology.hpp>

namespace weft {

/// The bisection bandwidth and the oversubscription of a topology.
struct Capacity {
  explicit Capacity(const Topology& topology);

  /// The maximum rate at which the lower-numbered half of the hosts can send to the other half,
  /// over any paths. Another split may allow less, but finding the worst split is NP-hard. A mesh
  /// or a torus is split across each dimension, and the minimum is taken.
  BitsPerSecond bisection = 0;

  /// The rate that hosts can offer, divided by the rate that the fabric can carry. It is the worst
  /// such ratio, for the bisection and for each switch's host links against its other links. It is
  /// 1 if neither is a limit.
  double oversubscription = 1;
};

}  // namespace weft
