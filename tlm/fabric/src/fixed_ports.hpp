#pragma once

#include <vector>

#include <weft/fabric/switch_graph.hpp>
#include <weft/switch/route_table.hpp>

namespace weft {

/// Fills in the tables of `static` routing, as a subnet manager does for a fat tree. Each host gets
/// a trunk, which climbs from it by the least used links. Every other switch then takes the way
/// that meets the trunk furthest from the host, and among those the least used.
class FixedPortChooser {
 public:
  /// The graph must outlive the chooser.
  FixedPortChooser(const SwitchGraph& graph, std::vector<int> tiers);

  /// For the hosts of one edge.
  void route(const std::vector<HostId>& hosts, const PathsToRoots& from_edge,
             std::vector<RouteTable>& tables);

 private:
  /// One direction of a link between switches, with the destinations routed over it. Those that
  /// meet their trunk only at its foot carry no traffic in a tree, so they are counted apart.
  struct Link {
    int trunks = 0;
    int branches = 0;
    int spares = 0;
  };

  /// A switch's route to a host, given by its place at its edge, meets the trunk this far from it.
  struct Meeting {
    std::size_t host;
    int distance;
  };

  struct Node {
    std::vector<Link> links{};  ///< as in the graph
    int trunks = 0;
    /// For the present edge's hosts: its own trunks, then the routes that meet one above its foot.
    std::vector<Meeting> meetings{};
  };

  /// A switch's links that meet one host's trunk furthest up.
  struct Options {
    bool is_on_trunk = false;
    int distance = 0;
    std::vector<std::size_t> links{};
  };

  void lay_trunk(SwitchIndex root, HostId host, std::size_t place, const PathsToRoots& from_edge,
                 std::vector<RouteTable>& tables);
  void find_options(SwitchIndex index, const PathsToRoots& from_edge);
  void choose(SwitchIndex index, const std::vector<HostId>& hosts, RouteTable& table);

  const SwitchGraph& graph_;
  std::vector<int> tiers_;
  std::vector<Node> nodes_;

  // Of the switch that is choosing.
  std::vector<std::size_t> paths_;  ///< the links that lead towards the edge
  std::vector<Options> options_;    ///< by host
};

}  // namespace weft
