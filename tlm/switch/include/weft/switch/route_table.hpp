#pragma once

#include <functional>
#include <memory>
#include <unordered_map>
#include <vector>

#include <weft/wire/packet.hpp>

namespace weft {

/// The ports that lead to a destination by equally good paths. Empty if there is no path.
using PortGroup = std::vector<PortId>;

/// Where a host is attached to the fabric. An edge is a switch that has hosts. For a host with
/// several links, it is the set of switches that those links lead to.
struct HostAttachment {
  std::uint32_t edge = 0;
  /// The switch's port to the host. It is meaningful only for a host with one link.
  PortId port = 0;
  std::uint16_t group = 0;  ///< the dragonfly group
};

/// Where a dragonfly switch's port leads: to a host, within its group, or to another group.
enum class PortKind : std::uint8_t { kHost, kLocal, kGlobal };

/// Describes a lossless packet that a switch is about to send to another switch.
struct LaneHop {
  HostId destination;
  PortId ingress;
  PortId egress;
  /// How many lanes above its priority's own lane the packet arrived. It is 0 from a host.
  int step;
};

/// Returns the lane step in which a packet leaves. A rule must keep no state, and must give the
/// same answer for all the hosts of one edge. A link to a host always uses step 0.
using LaneRule = std::function<int(const LaneHop&)>;

/// The routes of one switch. All the hosts of one edge share an entry, and entries with the same
/// ports share a port group.
struct RouteTable {
  static constexpr std::uint32_t kNotAnEdge = ~0U;
  static constexpr PortId kNoSolePort = kMaxPorts;

  /// The entry for one edge: the ports that are the next hop towards it.
  struct Way {
    /// An index into `groups`.
    std::uint16_t group = 0;
    /// The group's port, if it has exactly one. This saves a lookup in `groups`.
    PortId sole_port = kNoSolePort;
  };

  /// Returns the ports towards a host. The group is empty for a host whose only link is to this
  /// switch, and for a host that cannot be reached.
  const PortGroup& group_to(HostId host) const {
    const PortGroup& group = groups[way_to_edge[(*attachments)[host].edge].group];
    const auto own = group.empty() ? own_hosts.find(host) : own_hosts.end();
    return own == own_hosts.end() ? group : own->second;
  }

  bool reaches(HostId host) const {
    return (*attachments)[host].edge == own_edge || !group_to(host).empty();
  }
  bool has_hosts() const { return own_edge != kNotAnEdge || !own_hosts.empty() || has_senders; }

  /// Returns this switch's ports in the tree of a multicast group.
  const PortGroup& ports_of_group(HostId group) const {
    static const PortGroup kNone;
    const auto entry = group_ports.find(group);
    return entry == group_ports.end() ? kNone : entry->second;
  }

  /// Returns one port towards a reachable host: the fixed port, or else the first of its group.
  PortId usual_port(HostId host) const {
    if ((*attachments)[host].edge == own_edge) return (*attachments)[host].port;
    return fixed_port.empty() ? group_to(host).front() : fixed_port[host];
  }

  /// By host. All the switches share this vector.
  std::shared_ptr<const std::vector<HostAttachment>> attachments;
  std::uint32_t own_edge = kNotAnEdge;
  std::vector<Way> way_to_edge;
  std::vector<PortGroup> groups;
  /// For each host, the one port of its group that a subnet manager would choose. It is filled only
  /// for a policy that uses fixed ports, such as `static`.
  std::vector<PortId> fixed_port;

  // The next three members are filled only in a dragonfly.
  std::uint16_t own_group = 0;
  std::vector<PortKind> port_kinds;
  /// The ports by which a detour can start: the global ports, or a Dragonfly+ leaf's uplinks.
  PortGroup detours;

  /// The ports to each attached host that has several links. The group of such a host's edge is
  /// empty in this table.
  std::unordered_map<HostId, PortGroup> own_hosts{};
  /// The rule from the topology's LaneScheme, if it has one.
  LaneRule lane_rule{};

  /// True if the fabric has multicast groups, so that this switch may become part of a tree.
  bool has_groups = false;
  /// For each multicast group, this switch's ports in the group's tree, in ascending order.
  std::unordered_map<HostId, PortGroup> group_ports{};
  /// True if hosts send into this switch, even though the routes to them all end at other switches.
  bool has_senders = false;
};

}  // namespace weft
