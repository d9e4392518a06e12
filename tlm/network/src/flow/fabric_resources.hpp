#pragma once

#include <map>
#include <optional>

#include <weft/fabric/network_snapshot.hpp>
#include <weft/network/detail/fair_shares.hpp>

#include "trunks.hpp"

namespace weft {

/// Makes everything that flows share in a fabric into resources of a FairShares, and counts what
/// each resource has carried. Links and trunks are measured in bytes on the wire. Most other
/// resources are measured in picoseconds of their own time.
class FabricResources {
 public:
  using Id = FairShares::ResourceId;

  /// The resources that a host has in addition to its links.
  enum Part : std::uint8_t {
    kFetches,
    kStores,
    kPosts,
    kMessagesIn,
    kNvlinkOut,
    kNvlinkIn,
    kChassisOut,  ///< A chassis keeps this resource and the next at its first GPU.
    kChassisIn,
    /// This resource and the next model a slow host, and are measured in bytes of payload.
    kSlowFetches,
    kSlowStores,
    kParts
  };

  /// The port at which the packets for a link or a trunk would queue.
  struct Outlet {
    PortRef first;
    std::int64_t devices = 1;  ///< how many devices have an equal part of the trunk
  };

  /// The plan and the shares must outlive this object.
  FabricResources(const FabricPlan& plan, FairShares& shares);

  Id link(PortRef end) const { return first_links_[end.node] + end.port; }
  /// The trunk that a link belongs to, or the link itself if it is in no trunk.
  Id trunk(PortRef end) const { return trunk_of_link_[link(end)]; }
  std::uint32_t kind_of(NodeId node) const { return trunks_ ? trunks_->kind_of[node] : node; }
  Id part(HostId host, Part which);
  Id alu(NodeId node, std::size_t unit);
  /// A resource with no capacity. A flow that has no route uses it.
  Id nowhere() const { return nowhere_; }

  std::optional<Outlet> outlet_of(Id id) const;
  /// A resource's capacity without faults.
  double nominal(Id id) const { return nominal_[id]; }
  /// True if traffic that uses the resource is lost, and not just delayed.
  bool is_cut(Id id) const {
    return shares_.capacity(id) == 0 && (id == nowhere_ || outlet_of(id));
  }
  bool may_slow(HostId host) const { return slow_hosts_.count(host) != 0; }
  bool has_trunks() const { return trunks_.has_value(); }
  /// The present capacity of a link.
  double capacity(PortRef end) const { return shares_.capacity(link(end)); }
  /// The share of that capacity which is usable when flows are spread over a trunk of such links.
  double usable_share(PortRef end) const;

  /// Applies the faults that are in force. This function and `regroup` change capacities, so first
  /// pass everything that has been carried to `count_carried`.
  void follow_faults(Picoseconds now);
  /// Groups the links into trunks again. Call it after any change to a link, when no claim is left.
  /// `down` holds the links that the routes avoid.
  void regroup(const DownLinks& down);

  void count_carried(Id id, double amount) { carried_[id] += amount; }
  void add_to(NetworkSnapshot& snapshot) const;

 private:
  struct LinkTotals {
    double wire_bytes = 0;
    double busy_ps = 0;
  };

  Id add(double capacity, const FairShares::LaneWeights* weights = nullptr);
  const FairShares::LaneWeights* weights_at(PortRef end);
  double capacity_at(PortRef end, BitsPerSecond rate) const;
  std::vector<LinkTotals> link_totals() const;
  void close_totals();

  const FabricPlan& plan_;
  FairShares& shares_;
  std::map<const QosConfig*, FairShares::LaneWeights> weights_;
  std::vector<Id> first_links_;  ///< by node
  std::vector<PortRef> ends_;    ///< by link
  std::vector<Id> trunk_of_link_;
  Id nowhere_ = 0;
  std::optional<Trunks> trunks_;  ///< set only if some flow may be spread
  std::vector<Id> trunk_ids_;     ///< By bundle. Any further entries are spare.
  std::map<Id, Outlet> trunk_outlets_;
  std::vector<std::array<Id, kParts>> parts_;  ///< by host; an id is 0 until it is first used
  std::map<std::pair<NodeId, std::size_t>, Id> alus_;
  std::set<HostId> slow_hosts_;
  // The next two are indexed by resource.
  std::vector<double> nominal_;
  /// For links and trunks, it covers only the time since their capacities last changed.
  std::vector<double> carried_;
  std::vector<LinkTotals> closed_totals_;  ///< by link, for the time before that change
};

}  // namespace weft
