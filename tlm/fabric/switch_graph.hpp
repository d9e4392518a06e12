#pragma once

#include <set>
#include <vector>

#include <weft/fabric/topology.hpp>

namespace weft {

/// A switch's place among the switches.
using SwitchIndex = std::uint32_t;

/// The ends of the links that are down.
using DownLinks = std::set<PortRef>;

struct Neighbour {
  SwitchIndex index;
  PortId port;
  PortId peer_port;
  int cost;
};

/// The working links between switches.
using SwitchGraph = std::vector<std::vector<Neighbour>>;

SwitchGraph switch_graph(const Topology& topology, const DownLinks& down);

/// The ways from every switch to some roots.
class Ways {
 public:
  static constexpr int kUnreached = -1;

  /// The cheapest.
  Ways(const SwitchGraph& graph, const std::vector<SwitchIndex>& roots);

  /// Those that never go up, to a lower rank, after going down. A switch that can reach the root by
  /// going down always does, so it need not know how a packet came.
  Ways(const SwitchGraph& graph, SwitchIndex root, const std::vector<int>& ranks);

  /// True if a way from `index` goes on to this neighbour.
  bool leads(SwitchIndex index, const Neighbour& next) const {
    if (distance[next.index] == kUnreached || distance[next.index] + next.cost != distance[index])
      return false;
    if (ranks_ == nullptr) return true;
    const bool is_down = (*ranks_)[next.index] > (*ranks_)[index];
    return goes_down_[index] ? is_down && goes_down_[next.index] : !is_down;
  }

  std::vector<SwitchIndex> order;  ///< the switches that are reached, nearest first
  std::vector<int> distance;

 private:
  const std::vector<int>* ranks_ = nullptr;
  std::vector<bool> goes_down_;
};

/// Ranks for up/down routing: by distance from one switch of each connected part.
std::vector<int> rank_switches(const SwitchGraph& graph, const std::vector<int>& tiers);

}  // namespace weft
