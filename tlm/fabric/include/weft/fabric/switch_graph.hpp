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

/// An order of switches, in which routes that never go up after going down cannot deadlock.
struct Ranking {
  std::vector<int> ranks;  ///< by switch; a lower one is up
  std::vector<int> tiers;  ///< by switch, in the physical tree; a higher one is up
};

/// The ways from every switch to some roots.
class PathsToRoots {
 public:
  static constexpr int kUnreached = -1;

  /// The cheapest.
  PathsToRoots(const SwitchGraph& graph, const std::vector<SwitchIndex>& roots);

  /// Those that never go up after going down. A packet comes down only to a switch whose own ways
  /// all go down, so a switch need not know how a packet came. The ranking must outlive them.
  PathsToRoots(const SwitchGraph& graph, const std::vector<SwitchIndex>& roots,
               const Ranking& ranking);

  /// Has the cheapest ways to one switch lead to another, which has the same neighbours, and the
  /// reverse.
  void swap_twins(SwitchIndex one, SwitchIndex other);

  /// True if a way from `index` goes on to this neighbour.
  bool leads(SwitchIndex index, const Neighbour& next) const {
    if (distance[next.index] == kUnreached || distance[next.index] + next.cost != distance[index])
      return false;
    if (ranking_ == nullptr) return true;
    return is_down(index, next.index) ? goes_down_[next.index] : !goes_down_[index];
  }

  std::vector<SwitchIndex> order;  ///< the switches that are reached, nearest first
  std::vector<int> distance;

 private:
  bool is_down(SwitchIndex from, SwitchIndex to) const {
    return ranking_->ranks[to] > ranking_->ranks[from];
  }
  void search(const SwitchGraph& graph, const std::vector<SwitchIndex>& roots);
  bool goes_only_down(const SwitchGraph& graph, SwitchIndex index) const;

  const Ranking* ranking_ = nullptr;
  std::vector<bool> goes_down_;
};

}  // namespace weft
