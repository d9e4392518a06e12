#include <algorithm>
#include <map>
#include <numeric>
#include <queue>
#include <tuple>

#include <weft/fabric/detail/tiers.hpp>

namespace weft {
namespace {

/// Ranks each switch only after one of its neighbours, so that every switch has an upward path to
/// the first.
class Ranker {
 public:
  Ranker(const SwitchGraph& graph, std::vector<int> tiers)
      : graph_(graph), ranking_{std::vector(graph.size(), kUnranked), std::move(tiers)} {
    for (SwitchIndex index = 0; index < graph.size(); ++index) {
      uplinks_.push_back(std::count_if(graph[index].begin(), graph[index].end(),
                                       [&](const Neighbour& next) { return climbs(index, next); }));
    }
  }

  Ranking rank_from(std::vector<SwitchIndex> edges) {
    std::stable_sort(edges.begin(), edges.end(),
                     [&](SwitchIndex a, SwitchIndex b) { return uplinks_[a] > uplinks_[b]; });
    for (const SwitchIndex root : edges) {  // a fabric in several parts needs several roots
      for (offer(root); !frontier_.empty();) {
        const SwitchIndex highest = std::get<3>(frontier_.top());
        frontier_.pop();
        rank_with_all_above(highest);
      }
    }
    return std::move(ranking_);
  }

 private:
  static constexpr int kUnranked = -1;

  bool climbs(SwitchIndex from, const Neighbour& next) const {
    return ranking_.tiers[next.index] > ranking_.tiers[from];
  }

  void offer(SwitchIndex index) {
    if (ranking_.ranks[index] == kUnranked)
      frontier_.emplace(ranking_.tiers[index], uplinks_[index], -++offers_, index);
  }

  void rank_with_all_above(SwitchIndex lowest) {
    std::vector<SwitchIndex> rising{lowest};
    for (std::size_t i = 0; i < rising.size(); ++i) {
      const SwitchIndex index = rising[i];
      if (ranking_.ranks[index] != kUnranked) continue;
      ranking_.ranks[index] = next_rank_++;
      for (const Neighbour& next : graph_[index]) {
        if (climbs(index, next)) {
          rising.push_back(next.index);
        } else {
          offer(next.index);
        }
      }
    }
  }

  const SwitchGraph& graph_;
  Ranking ranking_;
  std::vector<std::int64_t> uplinks_;
  /// The switches to rank next: the highest tier first, then the most uplinks, then the oldest
  /// offer.
  std::priority_queue<std::tuple<int, std::int64_t, std::int64_t, SwitchIndex>> frontier_;
  std::int64_t offers_ = 0;
  int next_rank_ = 0;
};

/// The number of hosts at each distance from a switch.
using HostCounts = std::vector<std::int64_t>;

/// Returns the minimum number of hops that reaches more than `percent` of the hosts.
int reach_of(const HostCounts& counts, std::int64_t percent) {
  const std::int64_t all = std::accumulate(counts.begin(), counts.end(), std::int64_t{});
  int distance = 0;
  for (std::int64_t within = 0; all > 0; ++distance) {
    within += counts[distance];
    if (100 * within > percent * all) break;
  }
  return distance;
}

/// Counts the links that a true tree would not have: links within a tier, links down from a switch
/// with hosts, and the links of a switch with nothing below it.
std::int64_t count_misfits(const SwitchGraph& graph, const std::vector<int>& tiers,
                           const std::map<SwitchIndex, std::int64_t>& hosts_of_edge) {
  std::int64_t misfits = 0;
  for (SwitchIndex index = 0; index < graph.size(); ++index) {
    const bool has_hosts = hosts_of_edge.count(index) != 0;
    bool has_below = has_hosts;
    for (const Neighbour& next : graph[index]) {
      const bool is_below = tiers[next.index] < tiers[index];
      misfits += tiers[next.index] == tiers[index] || (is_below && has_hosts) ? 1 : 0;
      has_below = has_below || is_below;
    }
    misfits += has_below ? 0 : static_cast<std::int64_t>(graph[index].size());
  }
  return misfits;
}

}  // namespace

std::vector<int> find_tiers(const Topology& topology) {
  const SwitchGraph graph = switch_graph(topology, {});
  std::map<SwitchIndex, std::int64_t> hosts_of_edge;
  for (HostId host = 0; host < topology.host_count(); ++host) {
    if (topology.node(host).is_router) continue;
    for (PortId port = 0; port < topology.used_ports(host); ++port) {
      const NodeId peer = topology.link({host, port}).peer;
      if (!topology.is_host(peer)) ++hosts_of_edge[peer - topology.host_count()];
    }
  }
  if (topology.shape != Topology::Shape::kAny || hosts_of_edge.size() == graph.size()) {
    std::vector<SwitchIndex> edges;
    edges.reserve(hosts_of_edge.size());
    for (const auto& entry : hosts_of_edge) edges.push_back(entry.first);
    return PathsToRoots(graph, edges).distance;
  }
  std::vector<HostCounts> hosts_by_distance(graph.size());
  for (const auto& [edge, hosts] : hosts_of_edge) {
    const PathsToRoots paths(graph, {edge});
    for (const SwitchIndex index : paths.order) {
      const auto distance = static_cast<std::size_t>(paths.distance[index]);
      HostCounts& counts = hosts_by_distance[index];
      counts.resize(std::max(counts.size(), distance + 1));
      counts[distance] += hosts;
    }
  }
  // No one share suits every fabric. If the share is too high, a switch that lacks one cable drops
  // a tier. If some pods add up to exactly the share, a single host changes the result. So several
  // shares are tried, and the one that gives the best tree is kept.
  std::map<std::int64_t, std::vector<int>> tiers_by_misfits;
  for (const std::int64_t percent : {90, 80, 70, 60, 50}) {
    std::vector<int> tiers;
    tiers.reserve(graph.size());
    for (const HostCounts& counts : hosts_by_distance) tiers.push_back(-reach_of(counts, percent));
    tiers_by_misfits.try_emplace(count_misfits(graph, tiers, hosts_of_edge), tiers);
  }
  return tiers_by_misfits.begin()->second;
}

Ranking rank_switches(const SwitchGraph& graph, const std::vector<SwitchIndex>& edges,
                      std::vector<int> tiers) {
  return Ranker(graph, std::move(tiers)).rank_from(edges);
}

}  // namespace weft
