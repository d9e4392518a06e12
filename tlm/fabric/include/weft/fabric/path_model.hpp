#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include <weft/fabric/fabric_plan.hpp>
#include <weft/fabric/idle_path.hpp>
#include <weft/switch/router.hpp>

namespace weft {

/// Predicts, from the plan alone, the paths that packets take and the minimum time that a message
/// needs.
class PathModel {
 public:
  /// The plan must outlive the model. The model starts with the plan's routes.
  explicit PathModel(const FabricPlan& plan);

  /// Uses these routes from now on. They must stay valid until the next call.
  void follow(const std::vector<RouteTable>& routes) {
    routes_ = &routes;
    routers_.clear();
  }

  /// Returns the ports by which packets with this header now leave each device. If the path can
  /// vary, it returns one of the possible paths.
  std::vector<PortRef> path_of(const Packet& header) const;
  /// Returns the time that a message would take in an otherwise empty fabric. `out` has the header
  /// of the source's packets, and `back` has the header of the replies.
  Picoseconds best_time(const Message& message, const Packet& out, const Packet& back) const;
  /// Returns the time from the first bit of a single frame leaving its host until its last bit
  /// arrives.
  Picoseconds frame_time(const Packet& header, Bytes frame_bytes) const;
  /// Returns the port by which a switch now sends packets with this header, if it is always the
  /// same.
  std::optional<PortId> predict(NodeId node, const Packet& header) const;
  const RouteTable& routes_of(NodeId node) const {
    return (*routes_)[node - plan_.topology.host_count()];
  }

 private:
  bool has_link_faults() const { return link_changes_ > 0; }
  /// Returns a switch's table from the shortest routes that the run can ever have.
  const RouteTable& shortest_routes_of(NodeId node) const {
    return (shortest_routes_ ? *shortest_routes_
                             : plan_.routes)[node - plan_.topology.host_count()];
  }
  const Framing& framing_between(HostId one, HostId other) const {
    return plan_.topology.are_in_two_subnets(one, other) ? global_framing_ : plan_.link.framing;
  }
  Picoseconds best_unpaced_time(const Message& message, const Packet& out,
                                const Packet& back) const;
  Picoseconds best_unpaced_time(const Message& message, const Packet& out, const Packet& back,
                                bool uses_all_ports) const;
  std::vector<PortRef> path_of(const Packet& header, PortId first_port, bool follows_routers,
                               bool& is_certain) const;
  bool has_choice(const std::vector<PortRef>& path, HostId destination) const;
  IdlePath::Hop best_link_of(HostId host, bool is_spread, bool is_inward = false) const;
  IdlePath idle_path(const Packet& header, PortId first_port, bool is_spread) const;
  /// Returns the minimum of `time_on(path)` over the ports by which the packet may leave its host.
  template <class TimeOn>
  Picoseconds min_time(const Packet& header, bool is_spread, TimeOn time_on) const;

  const FabricPlan& plan_;
  const std::vector<RouteTable>* routes_;
  /// Null if the plan's own routes are the shortest.
  std::shared_ptr<const std::vector<RouteTable>> shortest_routes_;
  Framing global_framing_;
  /// A router for each switch, made on first use. They are used only to predict, so their state
  /// never changes.
  mutable std::unordered_map<NodeId, std::shared_ptr<const Router>> routers_;
  std::vector<Picoseconds> latencies_ps_;  ///< by switch
  /// The best rate, link latency and switch latency found anywhere between switches.
  IdlePath::Hop best_inner_hop_;
  Picoseconds best_router_ps_ = kNever;
  /// True if all switches are of one kind, and all links between them have one rate.
  bool is_uniform_ = true;
  /// The maximum number of times that faults can move a queue pair to another port.
  std::int64_t link_changes_ = 0;
};

}  // namespace weft
