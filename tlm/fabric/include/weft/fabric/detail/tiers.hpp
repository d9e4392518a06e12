#pragma once

#include <weft/fabric/switch_graph.hpp>

namespace weft {

/// Each switch's height in the unbroken fabric, if that is a tree.
///
/// In a generated one it is the distance from the hosts. A real cluster also has empty leaves, and
/// a few hosts on its spines or on switches at its side. So in any other, a switch is the higher
/// the fewer hops take it to most of the hosts. If every switch has hosts there is no tree, and all
/// have one height.
std::vector<int> find_tiers(const Topology& topology);

/// Ranks the switches so that every pair that is connected has a way, and a tree keeps the ways
/// that go up and then down.
///
/// The best-connected leaf comes first, then all that lies above it, from below. The rest follow
/// from the top tier down. So a pair without a way up and down turns at that one leaf, where no
/// loop can close.
Ranking rank_switches(const SwitchGraph& graph, const std::vector<SwitchIndex>& edges,
                      std::vector<int> tiers);

}  // namespace weft
