#include <algorithm>
#include <array>

#include <weft/fabric/detail/capacity.hpp>

namespace weft {
namespace {

/// Computes a maximum flow with Dinic's algorithm.
class MaxFlow {
 public:
  explicit MaxFlow(std::size_t vertices) : arcs_of_(vertices) {}

  void join(std::size_t a, std::size_t b, BitsPerSecond rate) {
    for (const auto& [from, to] : {std::pair(a, b), {b, a}}) {
      arcs_of_[from].push_back(arcs_.size());
      arcs_.push_back({to, rate});
    }
  }

  BitsPerSecond between(std::size_t source, std::size_t sink) {
    BitsPerSecond total = 0;
    while (find_levels(source, sink)) {
      tried_.assign(arcs_of_.size(), 0);
      for (BitsPerSecond pushed; (pushed = push(source, sink, kUnlimited)) > 0;) total += pushed;
    }
    return total;
  }

 private:
  struct Arc {
    std::size_t to;
    BitsPerSecond room;
  };

  bool find_levels(std::size_t source, std::size_t sink) {
    levels_.assign(arcs_of_.size(), 0);
    levels_[source] = 1;
    std::vector<std::size_t> order{source};
    for (std::size_t i = 0; i < order.size(); ++i) {
      for (const std::size_t arc : arcs_of_[order[i]]) {
        if (arcs_[arc].room == 0 || levels_[arcs_[arc].to] != 0) continue;
        levels_[arcs_[arc].to] = levels_[order[i]] + 1;
        order.push_back(arcs_[arc].to);
      }
    }
    return levels_[sink] != 0;
  }

  BitsPerSecond push(std::size_t vertex, std::size_t sink, BitsPerSecond limit) {
    if (vertex == sink) return limit;
    for (std::size_t& i = tried_[vertex]; i < arcs_of_[vertex].size(); ++i) {
      const std::size_t arc = arcs_of_[vertex][i];
      if (arcs_[arc].room == 0 || levels_[arcs_[arc].to] != levels_[vertex] + 1) continue;
      if (const BitsPerSecond pushed =
              push(arcs_[arc].to, sink, std::min(limit, arcs_[arc].room))) {
        arcs_[arc].room -= pushed;
        arcs_[arc ^ 1].room += pushed;
        return pushed;
      }
    }
    return 0;
  }

  std::vector<Arc> arcs_;  ///< in pairs, one for each direction
  std::vector<std::vector<std::size_t>> arcs_of_;
  std::vector<int> levels_;
  std::vector<std::size_t> tried_;
};

bool is_used(const Topology& topology, const Topology::Link& link) {
  return !topology.is_host(link.peer) || link.peer_port < topology.used_ports(link.peer);
}

/// Returns the maximum flow from one half of the hosts to the other, and the total link rate of the
/// slower half.
template <class IsUpper>
std::pair<BitsPerSecond, BitsPerSecond> flow_across(const Topology& topology, IsUpper is_upper) {
  // Vertices 0 and 1 are the two halves of the hosts. The switches follow.
  const auto vertex = [&](NodeId node) -> std::size_t {
    return topology.is_host(node) ? (is_upper(node) ? 1 : 0) : 2 + node - topology.host_count();
  };
  MaxFlow flow(2 + topology.switch_count());
  std::array<BitsPerSecond, 2> offered{};
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    for (const Topology::Link& link : topology.node(node).ports) {
      if (link.peer < node && is_used(topology, link))
        flow.join(vertex(node), vertex(link.peer), link.cable.rate);
    }
    if (topology.is_host(node)) offered[vertex(node)] += topology.host_rate(node);
  }
  return {flow.between(0, 1), std::min(offered[0], offered[1])};
}

/// Returns the number that a host would have if the grid were numbered with the dimension `slowest`
/// changing slowest.
HostId number_along(const SwitchGrid& grid, int slowest, HostId host) {
  int number = 0;
  for (int i = 0; i < SwitchGrid::kDimensions; ++i) {
    const int dimension = (slowest + i) % SwitchGrid::kDimensions;
    number = number * grid.sizes[dimension] + grid.coordinate(grid.switch_of(host), dimension);
  }
  const auto per_switch = static_cast<HostId>(grid.hosts_per_switch);
  return static_cast<HostId>(number) * per_switch + host % per_switch;
}

}  // namespace

Capacity::Capacity(const Topology& topology) {
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
    BitsPerSecond down = 0;
    BitsPerSecond up = 0;
    for (const Topology::Link& link : topology.node(node).ports) {
      if (is_used(topology, link)) (topology.is_host(link.peer) ? down : up) += link.cable.rate;
    }
    if (up > 0) oversubscription = std::max(oversubscription, ratio(down, up));
  }
  const std::optional<SwitchGrid>& grid = topology.grid;
  for (int split = 0; split < (grid ? SwitchGrid::kDimensions : 1); ++split) {
    const auto [max_flow, offered] = flow_across(topology, [&](HostId host) {
      return (grid ? number_along(*grid, split, host) : host) >= topology.host_count() / 2;
    });
    bisection = split == 0 ? max_flow : std::min(bisection, max_flow);
    // A flow of 0 means that the halves are separate fabrics.
    if (max_flow > 0) oversubscription = std::max(oversubscription, ratio(offered, max_flow));
  }
}

}  // namespace weft
