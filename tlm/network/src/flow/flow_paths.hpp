#pragma once

#include <unordered_map>

#include <weft/fabric/path_model.hpp>
#include <weft/network/rerouter.hpp>

#include "fabric_resources.hpp"

namespace weft {

/// The links and trunks that a connection's packets cross, by the tables and hashes that the
/// switches have.
class FlowPaths {
 public:
  /// The part of the packets that crosses one.
  struct Crossing {
    FabricResources::Id resource;
    double share;
  };

  /// Both must outlive it.
  FlowPaths(const FabricPlan& plan, FabricResources& resources)
      : plan_(plan), resources_(resources), model_(plan) {}

  const PathModel& model() const { return model_; }

  /// Takes the routes that are in force from now on. No claim may be left.
  void follow_routes(Picoseconds now);
  /// An adapter sees its own links fail at once.
  void follow_links(Picoseconds now) {
    down_ = links_down(plan_.faults, plan_.topology, now, false);
  }

  /// Unless the connection `keeps_order`, its adapter may spray it. The list lasts until the next
  /// call.
  const std::vector<Crossing>& crossings(const Packet& header, bool keeps_order);

 private:
  /// The part of some packets that has reached a device, or any other of its kind.
  struct Arrival {
    NodeId node;
    double share;
  };

  struct Branch {
    Crossing crossing;
    NodeId peer;
  };

  PortMask ports_to(HostId host, HostId destination) const;
  void pin(PortRef end);
  void spread(NodeId first, const PortGroup& ports, HostId destination);
  std::vector<Branch> branches_among(NodeId node, const PortGroup& ports) const;
  const std::vector<Branch>& branches_to(NodeId node, HostId destination);

  const FabricPlan& plan_;
  FabricResources& resources_;
  PathModel model_;
  Rerouter::Routes routes_;  ///< null while those of the plan hold
  DownLinks down_;
  std::unordered_map<const PortGroup*, std::vector<Branch>> branches_;
  // Kept only to spare allocations.
  std::vector<Branch> last_hop_{1};
  std::vector<Crossing> crossings_;
  std::vector<Arrival> reached_;
  std::vector<Arrival> next_;
};

}  // namespace weft
