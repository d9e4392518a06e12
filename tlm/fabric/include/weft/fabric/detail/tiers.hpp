#pragma once

#include <weft/fabric/switch_graph.hpp>

namespace weft {

/// Returns each switch's tier, for a fabric that is a tree and has all its links up.
///
/// In a generated tree, the tier is the distance from the hosts. A real cluster also has empty
/// leaves, and a few hosts on its spines or on side switches. So in any other topology, a switch is
/// higher if it reaches most of the hosts in fewer hops. If every switch has hosts, the fabric is
/// not a tree, and all switches get the same tier.
std::vector<int> find_tiers(const Topology& topology);

/// Ranks the switches for up/down routing. Every connected pair of switches keeps a path, and a
/// tree keeps its usual paths that go up and then down.
///
/// The leaf with the most uplinks comes first, followed by all the switches above it, from the
/// bottom up. The other switches follow from the top tier down. A pair with no path up and then
/// down the tree therefore turns at that one leaf, where no loop can form.
Ranking rank_switches(const SwitchGraph& graph, const std::vector<SwitchIndex>& edges,
                      std::vector<int> tiers);

}  // namespace weft
