#pragma once

#include <vector>

#include <weft/fabric/switch_graph.hpp>
#include <weft/switch/route_table.hpp>

namespace weft {

/// Fills in the tables of `static` routing, as a subnet manager does for a fat tree.
///
/// Each host gets a trunk, which is a path that climbs from the host by the least used links. Every
/// other switch then takes the path that joins the trunk furthest from the host. Among equal paths,
/// it takes the least used link.
class FixedPortChooser {
 public:
  /// The graph must outlive the chooser.
  FixedPortChooser(const SwitchGraph& graph, std::vector<int> tiers);

  /// Chooses every switch's port towards the hosts of one edge.
  void route(const std::vector<HostId>& hosts, const PathsToRoots& from_edge,
             std::vector<RouteTable>& tables);

 private:
  /// Counts the destinations that are routed over one direction of a link between switches. Routes
  /// that join their trunk only at the edge switch carry no traffic in a tree, so they are counted
  /// separately, as spares.
  struct Link {
    int trunks = 0;
    int branches = 0;
    int spares = 0;
  };

  /// Where a switch's route to a host joins that host's trunk. `host` is the host's index within
  /// its edge, and `distance` is measured from the edge.
  struct Meeting {
    std::size_t host;
    int distance;
  };

  struct Node {
    std::vector<Link> links{};  ///< in the order of the graph's neighbours
    int trunks = 0;
    /// For the hosts of the current edge: the trunks through this switch, and then its routes that
    /// join a trunk above the edge switch.
    std::vector<Meeting> meetings{};
  };

  /// The links of a switch that join one host's trunk at the highest point.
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

  // Scratch space for the switch whose ports are being chosen.
  std::vector<std::size_t> paths_;  ///< the links that lead towards the edge
  std::vector<Options> options_;    ///< by host
};

}  // namespace weft
