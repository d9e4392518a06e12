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
  void route(const std::vector<HostId>& hosts, const Ways& from_edge,
             std::vector<RouteTable>& tables);

 private:
  /// One direction of a link between switches, with the destinations routed over it. Those that
  /// meet their trunk only at its foot carry no traffic in a tree, so they are counted apart.
  struct Link {
    SwitchIndex from;
    PortId port;
    int trunks = 0;
    int branches = 0;
    int spares = 0;
  };

  struct Node {
    std::vector<Link> links{};  ///< as in the graph
    int trunks = 0;

    // Towards the present edge.
    std::vector<Link*> ways{};
    std::vector<Link*> feeders{};  ///< the ways that lead here
    int least_spares = 0;          ///< no way has fewer
    std::size_t next_spare = 0;    ///< and those before this one have more

    // Towards the present host.
    int joins_at = 0;  ///< how far from the host its route meets the trunk
    bool is_on_trunk = false;
    Link* best = nullptr;
  };

  void find_ways(const Ways& from_edge);
  void lay_trunk(HostId host, const Ways& from_edge, std::vector<RouteTable>& tables);
  void offer(Link& feeder, int joins_at);
  static Link& least_used_spare(Node& node);

  const SwitchGraph& graph_;
  std::vector<int> tiers_;
  std::vector<Node> nodes_;
};

}  // namespace weft
