#pragma once

#include <set>
#include <vector>

#include <weft/fabric/topology.hpp>

namespace weft {

/// A switch's index among the switches: its NodeId minus the number of hosts.
using SwitchIndex = std::uint32_t;

/// The links that are down. The set holds both ends of each link.
using DownLinks = std::set<PortRef>;

/// A link from a switch to another switch, with its cost for routing.
struct Neighbour {
  SwitchIndex index;
  PortId port;
  PortId peer_port;
  int cost;
};

/// The working links between switches, indexed by SwitchIndex.
using SwitchGraph = std::vector<std::vector<Neighbour>>;

SwitchGraph switch_graph(const Topology& topology, const DownLinks& down);

/// An order of the switches for up/down routing. Routes that never go up after going down cannot
/// deadlock.
struct Ranking {
  std::vector<int> ranks;  ///< by switch; up is towards a lower rank
  std::vector<int> tiers;  ///< by switch, in the physical tree; up is towards a higher tier
};

/// The paths from every switch to the nearest of some root switches.
class PathsToRoots {
 public:
  static constexpr int kUnreached = -1;

  /// Finds the cheapest paths.
  PathsToRoots(const SwitchGraph& graph, const std::vector<SwitchIndex>& roots);

  /// Finds the cheapest paths that never go up after going down. A packet goes down only to a
  /// switch whose own paths all go down, so a switch need not know where a packet came from. The
  /// ranking must outlive this object.
  PathsToRoots(const SwitchGraph& graph, const std::vector<SwitchIndex>& roots,
               const Ranking& ranking);

  /// Exchanges the roles of two switches that have the same neighbours. Paths that led to one
  /// switch then lead to the other.
  void swap_twins(SwitchIndex one, SwitchIndex other);

  /// True if a path from the switch `index` continues to this neighbour.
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
