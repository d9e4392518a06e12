#pragma once

#include <cstdint>
#include <functional>

#include <weft/switch/route_table.hpp>

namespace weft {

class Topology;

/// How a topology whose routes have cyclic dependencies avoids deadlock. It moves lossless packets
/// among the lanes just above their priority's own lane. The switches and the search for loops both
/// use this scheme.
struct LaneScheme {
  static constexpr int kMaxLanes = 4;

  /// The number of lanes that each lossless priority needs, including its own.
  int lanes = 1;
  /// The further lanes that it needs if a routing policy takes detours or a link goes down.
  int detour_lanes = 0;
  /// Returns the rule of one switch. The rule must keep no reference to the topology.
  std::function<LaneRule(const Topology&, std::uint32_t node)> rule_of{};

  int lanes_needed(bool has_detours) const { return lanes + (has_detours ? detour_lanes : 0); }
};

/// Returns the scheme of a dragonfly: a packet moves up one lane after each link between groups.
LaneScheme group_lanes();

/// Returns the scheme of a torus: a packet uses the next lane along a ring if its path in that ring
/// crosses the dateline. The topology must have a `grid`.
LaneScheme dateline_lanes();

}  // namespace weft
