#pragma once

#include <map>
#include <optional>

#include <weft/fabric/network_snapshot.hpp>
#include <weft/network/detail/fair_shares.hpp>

#include "trunks.hpp"

namespace weft {

/// All that flows share in a fabric, as the resources of a FairShares, and what each has carried.
/// Links and trunks are counted in bytes on the wire, and the rest in picoseconds of their time.
class FabricResources {
 public:
  using Id = FairShares::ResourceId;

  /// What a host has besides its links.
  enum Part : std::uint8_t {
    kFetches,
    kStores,
    kPosts,
    kMessagesIn,
    kNvlinkOut,
    kNvlinkIn,
    kChassisOut,  ///< these two at its first GPU
    kChassisIn,
    kSlowFetches,  ///< and these in bytes of payload
    kSlowStores,
    kParts
  };

  /// Where the packets for a link or a trunk would queue.
  struct Outlet {
    PortRef first;
    std::int64_t devices = 1;  ///< that have a part of it, all alike
  };

  /// Both must outlive it.
  FabricResources(const FabricPlan& plan, FairShares& shares);

  Id link(PortRef end) const { return first_links_[end.node] + end.port; }
  /// The link itself, if it is in none.
  Id trunk(PortRef end) const { return trunk_of_link_[link(end)]; }
  std::uint32_t kind_of(NodeId node) const { return trunks_ ? trunks_->kind_of[node] : node; }
  Id part(HostId host, Part which);
  Id alu(NodeId node, std::size_t unit);
  /// It has no capacity, and is for a flow that has no route.
  Id nowhere() const { return nowhere_; }

  std::optional<Outlet> outlet_of(Id id) const;
  /// Its capacity without faults.
  double nominal(Id id) const { return nominal_[id]; }
  /// True if what uses it is lost, and not just held up.
  bool is_cut(Id id) const {
    return shares_.capacity(id) == 0 && (id == nowhere_ || outlet_of(id));
  }
  bool may_slow(HostId host) const { return slow_hosts_.count(host) != 0; }
  bool has_trunks() const { return trunks_.has_value(); }
  /// Of a link, as it now is.
  double capacity(PortRef end) const { return shares_.capacity(link(end)); }
  /// How much of that a trunk of such links is good for.
  double usable_share(PortRef end) const;

  /// These two change capacities, so all that has been carried must have been counted.
  void follow_faults(Picoseconds now);
  /// It must follow any change to a link, with no claim left. `down` is what the routes avoid.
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
  std::optional<Trunks> trunks_;  ///< only if some flow may be spread
  std::vector<Id> trunk_ids_;     ///< by bundle, and then those that are spare
  std::map<Id, Outlet> trunk_outlets_;
  std::vector<std::array<Id, kParts>> parts_;  ///< by host; 0 until one is used
  std::map<std::pair<NodeId, std::size_t>, Id> alus_;
  std::set<HostId> slow_hosts_;
  // By resource.
  std::vector<double> nominal_;
  std::vector<double> carried_;  ///< by links and trunks, since their capacities last changed
  std::vector<LinkTotals> closed_totals_;  ///< by link, until then
};

}  // namespace weft
