// The dimension-order routing engine, whose routes go along x, then y, then z.

#include <algorithm>

#include <fmt/format.h>

#include <weft/base/settings.hpp>
#include <weft/fabric/route_engine.hpp>

namespace weft {
namespace {

const DefaultRule kEngineOfGrid("fabric.routing_engine", {"fabric.topology", {"mesh", "torus"}},
                                "dimension_order");

const ChoiceParameter kHalfWay =
    declare("fabric.half_way", "both",
            "The direction to a switch that is exactly half-way round a ring. `both` leaves the "
            "choice to the routing policy. `no_dateline` takes the direction that does not cross "
            "the dateline, as OpenSM does.")
        .one_of({"both", "no_dateline"})
        .when("fabric.topology", {"torus"})
        .when("fabric.routing_engine", {"dimension_order"});

/// The working links of a grid, arranged as the lines and rings along each dimension.
class GridLines {
 public:
  GridLines(const Topology& topology, const DownLinks& down)
      : grid_(topology.grid.value()), sides_(topology.switch_count()) {
    const SwitchGraph graph = switch_graph(topology, down);
    for (SwitchIndex index = 0; index < graph.size(); ++index) {
      for (const Neighbour& next : graph[index]) {
        const SwitchGrid::Heading heading = grid_.heading(index, next.index);
        Side& side = sides_[index].at(heading.dimension)[heading.is_up];
        side.ports.push_back(next.port);
        side.next = next.index;
      }
    }
    for (SwitchIndex index = 0; index < graph.size(); ++index) {
      for (int dimension = 0; dimension < SwitchGrid::kDimensions; ++dimension) {
        for (const bool is_up : {false, true}) measure(index, dimension, is_up);
      }
    }
  }

  /// Returns the ports of the shorter working path to another coordinate. If both directions are
  /// equally short and `splits_ties` is set, their ports alternate in the group.
  PortGroup ports_to(SwitchIndex from, int dimension, int to, bool splits_ties) const {
    const auto& [down, up] = sides_[from][dimension];
    const int hops = hops_up(from, dimension, to);
    const int hops_down = grid_.sizes[dimension] - hops;
    if (hops > up.reach) return hops_down > down.reach ? PortGroup() : down.ports;
    if (hops_down > down.reach || hops < hops_down) return up.ports;
    if (hops > hops_down) return down.ports;
    if (!splits_ties) return to > grid_.coordinate(from, dimension) ? up.ports : down.ports;
    PortGroup ports;
    for (std::size_t i = 0; i < std::max(up.ports.size(), down.ports.size()); ++i) {
      if (i < up.ports.size()) ports.push_back(up.ports[i]);
      if (i < down.ports.size()) ports.push_back(down.ports[i]);
    }
    return ports;
  }

  /// True if every leg of the route between two switches of one plane is unbroken.
  bool joins(SwitchIndex from, SwitchIndex to) const {
    for (int dimension = 0; dimension < SwitchGrid::kDimensions; ++dimension) {
      const int goal = grid_.coordinate(to, dimension);
      const auto& [down, up] = sides_[from][dimension];
      const int hops = hops_up(from, dimension, goal);
      if (hops > up.reach && grid_.sizes[dimension] - hops > down.reach) return false;
      from = grid_.moved(from, dimension, goal);
    }
    return true;
  }

 private:
  /// One direction out of a switch.
  struct Side {
    PortGroup ports;
    SwitchIndex next = 0;
    int reach = 0;  ///< how many switches lie in this direction, before an end or a break
  };

  int hops_up(SwitchIndex from, int dimension, int to) const {
    const int size = grid_.sizes[dimension];
    return (to - grid_.coordinate(from, dimension) + size) % size;
  }

  void measure(SwitchIndex index, int dimension, bool is_up) {
    int& reach = sides_[index][dimension][is_up].reach;
    for (; reach + 1 < grid_.sizes[dimension]; ++reach) {
      const Side& side = sides_[index][dimension][is_up];
      if (side.ports.empty()) return;
      index = side.next;
    }
  }

  SwitchGrid grid_;
  /// Indexed by switch and dimension, and then by direction: down first, then up.
  std::vector<std::array<std::array<Side, 2>, SwitchGrid::kDimensions>> sides_;
};

class DimensionOrder {
 public:
  DimensionOrder(const RouteContext& context, bool splits_ties)
      : grid_(context.topology.grid.value()),
        lines_(context.topology, context.down),
        builder_(context),
        is_whole_(context.down.empty()) {
    for (SwitchIndex index = 0; index < builder_.tables().size(); ++index)
      route_from(index, splits_ties);
  }

  std::vector<RouteTable> take_tables() { return std::move(builder_.tables()); }

 private:
  void route_from(SwitchIndex from, bool splits_ties) {
    std::array<std::vector<RouteTable::Way>, SwitchGrid::kDimensions> ways;  // by coordinate
    for (int dimension = 0; dimension < SwitchGrid::kDimensions; ++dimension) {
      ways[dimension].resize(grid_.sizes[dimension]);
      for (int to = 0; to < grid_.sizes[dimension]; ++to) {
        if (to == grid_.coordinate(from, dimension)) continue;
        ways[dimension][to] =
            builder_.way_by(from, lines_.ports_to(from, dimension, to, splits_ties));
      }
    }
    RouteTable& table = builder_.tables()[from];
    const auto per_plane = static_cast<SwitchIndex>(grid_.switch_count());
    for (std::size_t edge = 0; edge < builder_.edges().size(); ++edge) {
      for (const SwitchIndex to : builder_.edges()[edge].switches) {
        if (to == from || to / per_plane != from / per_plane) continue;
        if (!is_whole_ && !lines_.joins(from, to)) continue;
        const int dimension = grid_.heading(from, to).dimension;
        table.way_to_edge[edge] = ways[dimension][grid_.coordinate(to, dimension)];
        if (!table.fixed_port.empty()) spread_fixed_ports(table, builder_.edges()[edge].hosts);
      }
    }
  }

  /// Spreads the hosts of one switch over a group's ports. The choice depends on the sum of the
  /// coordinates, so it rotates along every dimension. If it depended on the host's number, all the
  /// hosts of a ring along y could get the same port.
  void spread_fixed_ports(RouteTable& table, const std::vector<HostId>& hosts) const {
    const SwitchIndex index = grid_.switch_of(hosts.front());
    std::size_t diagonal = 0;
    for (int dimension = 0; dimension < SwitchGrid::kDimensions; ++dimension)
      diagonal += grid_.coordinate(index, dimension);
    const std::size_t per_switch = grid_.hosts_per_switch;
    const PortGroup& ports = table.group_to(hosts.front());
    for (const HostId host : hosts)
      table.fixed_port[host] = ports[(diagonal * per_switch + host % per_switch) % ports.size()];
  }

  SwitchGrid grid_;
  GridLines lines_;
  RouteTableBuilder builder_;
  bool is_whole_;
};

std::string describe_cut_line(const Topology& topology, const DownLinks& down) {
  const SwitchGrid& grid = topology.grid.value();
  const GridLines lines(topology, down);
  for (const PortRef end : down) {
    const NodeId peer = topology.link(end).peer;
    if (topology.is_host(end.node) || topology.is_host(peer)) continue;
    const SwitchIndex from = end.node - topology.host_count();
    const SwitchIndex to = peer - topology.host_count();
    if (lines.joins(from, to)) continue;
    const int dimension = grid.heading(from, to).dimension;
    return fmt::format(
        "a {} along {} is cut in two, so no dimension-order route joins {} and {}, and packets "
        "that need one are dropped; fabric.routing_engine = \"shortest\" with static routing goes "
        "round",
        grid.is_ring(dimension) ? "ring" : "line", "xyz"[dimension], topology.node(end.node).name,
        topology.node(peer).name);
  }
  return "";
}

RouteEngine dimension_order_engine(const Settings& settings, const Topology& topology) {
  if (!topology.grid) {
    throw settings.error("fabric.routing_engine",
                         {"dimension_order needs the coordinates of a mesh or a torus",
                          "use another engine, or change fabric.topology"});
  }
  RouteEngine engine;
  engine.make = [splits_ties = settings.get(kHalfWay) == "both"](const RouteContext& context) {
    return DimensionOrder(context, splits_ties).take_tables();
  };
  engine.loop_remedy = "datelines avoid it (see fabric.datelines)";
  engine.describe_failure = describe_cut_line;
  return engine;
}

const RouteEngines::Shipped kDimensionOrder("dimension_order", dimension_order_engine);

}  // namespace
}  // namespace weft
