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
  /// Likewise for the links' present rates. An adapter sees its own links fail at once.
  void follow_links(Picoseconds now);

  /// The first device that has had to spread a flow over paths of unlike rates.
  std::optional<NodeId> uneven_device() const { return uneven_device_; }

  /// Unless the connection `keeps_order`, its adapter may spray it. The list lasts until the next
  /// call.
  const std::vector<Crossing>& crossings(const Packet& header, bool keeps_order);

 private:
  /// The part of some packets that has reached a device, or any other of its kind.
  struct Arrival {
    NodeId node;
    double share;
  };

  /// A device's links of one trunk.
  struct Branch {
    PortRef first;
    double links = 0;
  };
  using Branches = std::vector<Branch>;

  PortMask ports_to(HostId host, HostId destination) const;
  void regroup();
  void pin(PortRef end);
  void spread(const Branches& branches, const Packet& header);
  void follow(const Branches& branches, double share, const Packet& header);
  std::vector<double> shares_among(const Branches& branches, const Packet& header);
  double path_rate(const Branch& branch, HostId destination);
  double slow_path_share(PortRef end, HostId source) const;
  Branches branches_among(NodeId node, const PortGroup& ports) const;
  const Branches& branches_to(NodeId node, HostId destination);

  const FabricPlan& plan_;
  FabricResources& resources_;
  PathModel model_;
  Rerouter::Routes routes_;  ///< null while those of the plan hold
  DownLinks down_;
  DownLinks avoided_;  ///< by the routes
  std::optional<NodeId> uneven_device_;
  std::unordered_map<const PortGroup*, Branches> branches_;
  /// By kind of switch, for the flow in hand: the mean rate of its paths from there on.
  std::unordered_map<std::uint32_t, double> onward_rates_;
  // Kept only to spare allocations.
  Branches last_hop_{1};
  std::vector<Crossing> crossings_;
  std::vector<Arrival> reached_;
  std::vector<Arrival> next_;
};

}  // namespace weft
