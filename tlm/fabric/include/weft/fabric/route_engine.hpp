#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <weft/base/finding.hpp>
#include <weft/fabric/switch_graph.hpp>
#include <weft/switch/route_table.hpp>

namespace weft {

/// What a routing engine computes the route tables from.
struct RouteContext {
  const Topology& topology;
  const DownLinks& down;
  /// True if some switch's policy uses RouteTable::fixed_port, which must then be filled.
  bool needs_fixed_ports;
};

/// Computes the switches' route tables, as a subnet manager's routing engine does. Each switch's
/// routing policy then chooses among the ports that its table allows.
struct RouteEngine {
  /// Returns a table for each switch, in the order of the switches. It is called while the fabric
  /// is planned, and may then throw ValueError. It is called again, on any thread, whenever links
  /// fail or recover.
  std::function<std::vector<RouteTable>(const RouteContext&)> make{};
  /// Notes and warnings about these routes, which are shown to the user.
  Findings findings{};
  /// The advice that ends the finding if the routes have a loop.
  std::string loop_remedy = "use another routing engine";
  /// True if only the fixed ports are valid routes. A policy that chooses within a port group is
  /// then refused.
  bool leaves_no_choice = false;
  /// Returns a warning about the routes while these links are down, or "" if there is none.
  std::function<std::string(const Topology&, const DownLinks&)> describe_failure{};
};

/// The registry of routing engines, whose names are the values of `fabric.routing_engine`. An entry
/// may throw InputError, and must keep no reference to its arguments.
using RouteEngines = Registry<RouteEngine(const Settings&, const Topology&)>;

/// Returns the routing engine that the settings name.
RouteEngine route_engine_in(const Settings& settings, const Topology& topology);

/// Helps a routing engine to fill in the route tables. At first, each switch reaches only its own
/// hosts.
class RouteTableBuilder {
 public:
  /// A set of hosts that are all linked to the same switches, and so share a table entry.
  struct Edge {
    std::vector<SwitchIndex> switches;
    std::vector<HostId> hosts{};
  };

  /// Throws ValueError if the tables would be too large.
  explicit RouteTableBuilder(const RouteContext& context);

  const std::vector<Edge>& edges() const { return edges_; }
  std::vector<RouteTable>& tables() { return tables_; }

  /// Makes the switch `from` send to another edge by these ports, which must lead to switches. The
  /// edge's hosts get their fixed ports from the group round robin.
  void set_way(SwitchIndex from, std::uint32_t edge, const PortGroup& ports);
  /// Returns the `way_to_edge` entry for these ports in a switch's table, and adds their group if
  /// it is new.
  RouteTable::Way way_by(SwitchIndex from, const PortGroup& ports);

 private:
  void attach_hosts(const RouteContext& context);

  std::vector<RouteTable> tables_;
  std::vector<Edge> edges_;
  std::vector<std::map<PortGroup, std::uint16_t>> known_groups_;  ///< by switch
};

}  // namespace weft
