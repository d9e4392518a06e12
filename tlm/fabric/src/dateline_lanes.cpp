#include <weft/fabric/topology.hpp>

namespace weft {
namespace {

/// A packet in the first lane never crosses a dateline. Every path in the second lane crosses it,
/// and is at most half a ring long, so no such path uses the far side of the ring. Thus neither
/// lane has a cyclic dependency.
LaneRule dateline_rule(const Topology& topology, NodeId node) {
  const SwitchGrid grid = topology.grid.value();
  const NodeId index = node - topology.host_count();
  std::vector<SwitchGrid::Heading> headings;
  for (const Topology::Link& link : topology.node(node).ports) {
    headings.push_back(topology.is_host(link.peer)
                           ? SwitchGrid::Heading()
                           : grid.heading(index, link.peer - topology.host_count()));
  }
  return [grid, index, headings](const LaneHop& hop) {
    const SwitchGrid::Heading back = headings[hop.ingress];
    const SwitchGrid::Heading on = headings[hop.egress];
    if (back.dimension == on.dimension && back.is_up != on.is_up) return hop.step;
    const int rise = grid.coordinate(grid.switch_of(hop.destination), on.dimension) -
                     grid.coordinate(index, on.dimension);
    return (on.is_up ? rise < 0 : rise > 0) ? 1 : 0;
  };
}

}  // namespace

LaneScheme dateline_lanes() { return {2, 0, dateline_rule}; }

}  // namespace weft
