#pragma once

#include <map>
#include <set>
#include <vector>

#include <weft/base/finding.hpp>
#include <weft/base/number_format.hpp>
#include <weft/fabric/device_model.hpp>
#include <weft/fabric/element_model.hpp>
#include <weft/fabric/faults.hpp>
#include <weft/fabric/route_engine.hpp>
#include <weft/hca/hca_config.hpp>
#include <weft/switch/route_table.hpp>
#include <weft/switch/switch_config.hpp>

namespace weft {

/// Everything that is known about a fabric before the simulation starts, already checked. Making a
/// plan needs no SystemC kernel.
struct FabricPlan {
  /// Throws InputError if the fabric cannot be built.
  explicit FabricPlan(const Settings& settings);

  const SwitchConfig& switch_config(NodeId node) const { return switch_configs[kind_of[node]]; }
  const HcaConfig& hca_config(HostId host) const { return hca_configs[kind_of[host]]; }
  /// Applies one device's overrides to `settings`, which must be those that the plan was made from.
  Settings settings_of(const Settings& settings, NodeId node) const {
    return settings.with_overrides(overrides_of_kind[kind_of[node]]);
  }
  const PlannedModel& model_of(NodeId node) const;
  /// Returns the PlannedModel::own_source of each host model that has one.
  Names own_sources() const;
  /// True if some switch's routing policy has this trait.
  bool any_routing_policy(bool RoutingTraits::*trait) const;
  /// True if some device or element has SystemC processes.
  bool has_processes() const;
  /// False if the device, or one of its links, uses a registry entry that is not thread-safe.
  bool is_thread_safe(NodeId node) const;
  /// Makes one node's device with another factory, and runs it on the kernel's thread. Call this
  /// before the fabric is built. The rest of the plan does not change.
  void replace_device(NodeId node, DeviceFactory make);
  /// Runs a node on the kernel's thread, in strict time order with the hosts there. Call this
  /// before the fabric is built.
  void keep_in_order(NodeId node);
  /// Gives one node a model and a switch configuration that it shares with no other node. This is
  /// meant for an entry of PlanAmendments.
  void give_own_kind(NodeId node, SwitchConfig config, const PlannedModel& model);
  /// Returns a link's cable and both its ends, as seen from `end`.
  PortConfig port_config(PortRef end) const;
  std::vector<PortConfig> ports_of(NodeId node) const;
  /// Returns the minimum time from a switch's taking in a packet to its sending it.
  Picoseconds switch_latency_ps(NodeId node) const;
  /// Returns the minimum latency of any link into or out of a switch.
  Picoseconds switch_lookahead_ps() const;
  /// Computes the route tables of all switches for a fabric in which these links are down.
  std::vector<RouteTable> routes_without(const DownLinks& down) const;
  /// Returns the framing of a message's packets and their replies. Between subnets, it includes a
  /// global route header.
  Framing framing_of(const Message& message) const {
    return topology.are_in_two_subnets(message.source, message.destination) ? link.framing.global()
                                                                            : link.framing;
  }

  /// Returns the hosts in a multicast group.
  const std::vector<HostId>& members_of(HostId group) const {
    return multicast_groups[group - kFirstMulticastGroup];
  }

  /// Throws ValueError unless the fabric can carry the message.
  void check(const Message& message) const;
  /// The first half of `check`: it checks the message's source and destination.
  void check_ends(const Message& message) const;
  /// The second half of `check`: it checks everything that does not depend on the two hosts.
  void check_any_ends(const Message& message) const;

  /// Returns the maximum size that every switch can reduce in one operation. Throws ValueError
  /// unless all the switches can reduce packets of this element type.
  Bytes largest_operation(const Reduction& reduction) const;

  std::uint64_t seed;
  /// The value of `link.check`.
  bool checks_links;
  LinkConfig link;
  Topology topology;
  /// The kind of each node, which indexes the next five vectors. Devices are of the same kind if
  /// the same overrides match them. Kind 0 has no override.
  std::vector<std::uint16_t> kind_of;
  std::vector<Names> overrides_of_kind;
  std::vector<SwitchConfig> switch_configs;
  std::vector<HcaConfig> hca_configs;
  std::vector<PlannedModel> switch_models;
  std::vector<PlannedModel> host_models;
  /// The nodes that `replace_device` has changed.
  std::map<NodeId, PlannedModel> replaced_models;
  /// The ports whose flow control is slower than that of the rest of their device.
  std::map<PortRef, FlowControlTiming> slow_ports;
  std::vector<PlannedElement> elements;
  /// The devices that run on the kernel's thread, whatever their models.
  std::set<NodeId> kernel_nodes;
  /// The switches among `kernel_nodes` that are not decoupled in time. Something watches such a
  /// switch, or reaches it in less than a link's latency.
  std::set<NodeId> ordered_switches;
  /// True if something that is not thread-safe affects the whole run, which then uses one thread.
  bool needs_one_thread = false;
  /// False at the flow level, which has no buffers. Buffers are then neither checked nor reported.
  bool has_packets = true;
  bool has_atomics = true;  ///< false at a level of detail that cannot model atomics
  std::vector<Fault> faults;
  /// For each traffic source, the P_Key partition that it names, if any. Empty if the protocol has
  /// no P_Keys.
  std::vector<std::optional<Pkey>> pkey_of_source;
  RouteEngine route_engine;
  /// The route table of each switch while all links are up.
  std::vector<RouteTable> routes;
  /// The members of each multicast group, in ascending order. See multicast.hpp.
  std::vector<std::vector<HostId>> multicast_groups;
  /// What the user is told about the plan: the memory ledgers, any loop in the routes, and
  /// warnings.
  Findings findings;
  /// For each priority, the largest frame that every switch can admit when it is empty.
  std::vector<Bytes> admissible_bytes = std::vector<Bytes>(kServiceLevels, kLargestMessageBytes);
  /// The minimum of `admissible_bytes` over the lossless priorities.
  Bytes admissible_lossless_bytes = kLargestMessageBytes;
  /// The minimum of `admissible_bytes` over the lossy priorities.
  Bytes admissible_lossy_bytes = kLargestMessageBytes;
  /// The number of ports between switches that no route uses. It is set only for a topology file
  /// under `static` routing.
  std::optional<std::int64_t> unused_ports;
};

/// The registry of changes that higher layers make to a plan. Each runs after the devices are
/// configured, and before the buffers and routes are checked. An amendment may throw InputError,
/// and must keep no reference to the plan.
using PlanAmendments = Registry<void(const Settings&, FabricPlan&)>;

}  // namespace weft
