#include "clusters.hpp"

#include <algorithm>
#include <numeric>
#include <queue>

namespace weft {
namespace {

constexpr PartitionId kUnassigned = kMaxPartitions;
/// A partition may exceed its share by this factor in order to keep a switch with its neighbours.
constexpr double kMaxOverload = 1.02;

}  // namespace

struct Clusters::Assignment {
  void put(NodeId cluster, double load, PartitionId partition) {
    partition_of[cluster] = partition;
    loads[partition] += load;
  }

  std::vector<PartitionId> partition_of;  ///< by cluster
  std::vector<double> loads;              ///< by partition
  double share = 0;                       ///< the target load of each partition
};

Clusters::Clusters(const Topology& topology, const DeviceLoads& loads,
                   const std::vector<NodeId>& pinned)
    : topology_(topology),
      devices_(loads),
      parents_(topology.node_count()),
      loads_(loads.of_node),
      count_(parents_.size()) {
  std::iota(parents_.begin(), parents_.end(), 0);
  for (const NodeId node : pinned) join(pinned_.emplace(pinned.front()), node);
}

NodeId Clusters::find(NodeId node) {
  while (parents_[node] != node) node = parents_[node] = parents_[parents_[node]];
  return node;
}

void Clusters::join(NodeId one, NodeId other) {
  const auto [low, high] = std::minmax({find(one), find(other)});
  if (low == high) return;
  parents_[high] = low;
  loads_[low] += std::exchange(loads_[high], 0);
  --count_;
}

void Clusters::join_hosts_to_switches(double max_load) {
  for (NodeId node = topology_.host_count(); node < topology_.node_count(); ++node) {
    std::set<NodeId> neighbours{find(node)};
    for (const Topology::Link& link : topology_.node(node).ports) {
      if (topology_.is_host(link.peer)) neighbours.insert(find(link.peer));
    }
    if (pinned_) neighbours.erase(find(*pinned_));
    double load = 0;
    for (const NodeId cluster : neighbours) load += loads_[cluster];
    if (load > max_load) continue;
    for (const NodeId cluster : neighbours) join(*neighbours.begin(), cluster);
  }
}

/// This is greedy: the largest remaining cluster goes to the thread with the lowest load.
double Clusters::busiest_load(int threads) const {
  std::vector<double> sorted = loads_;
  std::sort(sorted.begin(), sorted.end(), std::greater<>());
  std::priority_queue totals{std::greater<>(), std::vector<double>(threads)};
  double busiest = 0;
  for (std::size_t place = 0; place < count_; ++place) {
    const double total = totals.top() + sorted[place];
    totals.pop();
    totals.push(total);
    busiest = std::max(busiest, total);
  }
  return busiest;
}

std::vector<PartitionId> Clusters::assign(PartitionId partitions, bool sets_pinned_apart) {
  Assignment assignment{std::vector(parents_.size(), kUnassigned), std::vector<double>(partitions),
                        devices_.total / partitions};
  PartitionId first = 0;
  if (pinned_) {
    assignment.put(find(*pinned_), loads_[find(*pinned_)], 0);
    if (sets_pinned_apart || assignment.loads[0] >= assignment.share) {
      first = 1;
      assignment.share = (devices_.total - assignment.loads[0]) / (partitions - 1);
    }
  }
  assign_edge(assignment, first);
  std::vector<PartitionId> of_node(parents_.size());
  for (const NodeId node : devices_.upwards) {
    const NodeId cluster = find(node);
    if (assignment.partition_of[cluster] == kUnassigned)
      assignment.put(cluster, loads_[cluster], best_partition(assignment, node, first));
    of_node[node] = assignment.partition_of[cluster];
  }
  return of_node;
}

/// Assigns the clusters that have hosts, in consecutive runs of equal load. If all the hosts are
/// pinned, it assigns their switches in that way instead.
void Clusters::assign_edge(Assignment& assignment, PartitionId first) {
  std::vector<NodeId> edge;
  std::vector<bool> is_listed(parents_.size());
  double total = first == 0 ? assignment.loads[0] : 0;
  double before = total;
  int height = 1;
  for (const NodeId node : devices_.upwards) {
    const NodeId cluster = find(node);
    if (devices_.heights[node] > height) break;
    if (assignment.partition_of[cluster] != kUnassigned || is_listed[cluster]) continue;
    height = devices_.heights[node];
    is_listed[cluster] = true;
    edge.push_back(cluster);
    total += loads_[cluster];
  }
  const auto partitions = static_cast<double>(assignment.loads.size() - first);
  for (const NodeId cluster : edge) {
    const double middle = (before + loads_[cluster] / 2) / total;
    assignment.put(cluster, loads_[cluster],
                   static_cast<PartitionId>(first + std::min(middle * partitions, partitions - 1)));
    before += loads_[cluster];
  }
}

PartitionId Clusters::best_partition(const Assignment& assignment, NodeId node, PartitionId first) {
  std::vector<int> links(assignment.loads.size());
  for (const Topology::Link& link : topology_.node(node).ports) {
    const PartitionId partition = assignment.partition_of[find(link.peer)];
    if (partition != kUnassigned &&
        assignment.loads[partition] + loads_[find(node)] <= kMaxOverload * assignment.share)
      ++links[partition];
  }
  const auto merit = [&](PartitionId partition) {
    return std::pair(links[partition], -assignment.loads[partition]);
  };
  PartitionId best = first;
  for (std::size_t partition = first; partition < links.size(); ++partition) {
    if (merit(static_cast<PartitionId>(partition)) > merit(best))
      best = static_cast<PartitionId>(partition);
  }
  return best;
}

}  // namespace weft
