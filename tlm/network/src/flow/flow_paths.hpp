#pragma once

#include <unordered_map>

#include <weft/fabric/path_model.hpp>
#include <weft/network/rerouter.hpp>

#include "fabric_resources.hpp"

namespace weft {

/// Finds the links and trunks that a connection's packets cross. It uses the same route tables and
/// hashes as the switches.
class FlowPaths {
 public:
  /// A link or a trunk, and the share of the packets that cross it.
  struct Crossing {
    FabricResources::Id resource;
    double share;
  };

  /// The plan and the resources must outlive this object.
  FlowPaths(const FabricPlan& plan, FabricResources& resources)
      : plan_(plan), resources_(resources), model_(plan) {}

  const PathModel& model() const { return model_; }

  /// Changes to the routes that are in force from now on. No claim may be left.
  void follow_routes(Picoseconds now);
  /// Follows a change in the links' rates or states. No claim may be left. An adapter sees its own
  /// links fail at once, before the routes change.
  void follow_links(Picoseconds now);

  /// The first device that had to spread a flow over paths of different rates.
  std::optional<NodeId> uneven_device() const { return uneven_device_; }

  /// Returns what the packets with this header cross. Unless `keeps_order`, the adapter may spray
  /// them over several paths. The list lasts until the next call.
  const std::vector<Crossing>& crossings(const Packet& header, bool keeps_order);

 private:
  /// The share of a flow's packets that has reached a device, or any other device of the same kind.
  struct Arrival {
    NodeId node;
    double share;
  };

  /// The links of one device that belong to one trunk.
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
  Rerouter::Routes routes_;  ///< null while the plan's routes are in force
  DownLinks down_;
  DownLinks avoided_;  ///< the links that the routes avoid
  std::optional<NodeId> uneven_device_;
  std::unordered_map<const PortGroup*, Branches> branches_;
  /// For the flow that is being spread, by kind of switch: the mean rate of the paths from that
  /// switch to the destination.
  std::unordered_map<std::uint32_t, double> onward_rates_;
  // These are members only to save allocations.
  Branches last_hop_{1};
  std::vector<Crossing> crossings_;
  std::vector<Arrival> reached_;
  std::vector<Arrival> next_;
};

}  // namespace weft
