#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <weft/base/registry.hpp>
#include <weft/fabric/lane_scheme.hpp>
#include <weft/fabric/servers.hpp>
#include <weft/fabric/switch_grid.hpp>
#include <weft/hca/host_subnets.hpp>
#include <weft/link/link_config.hpp>

namespace weft {

/// The number of a host or a switch in a Topology.
using NodeId = std::uint32_t;

/// One end of a link.
struct PortRef {
  NodeId node = 0;
  PortId port = 0;

  bool operator<(const PortRef& other) const {
    return std::tie(node, port) < std::tie(other.node, other.port);
  }
  bool operator==(const PortRef& other) const { return node == other.node && port == other.port; }
};

constexpr std::int64_t kMaxHosts = 262'144;
constexpr std::int64_t kMaxSwitches = 32'768;
constexpr std::int64_t kMaxLinks = 1'048'576;

/// The graph of a fabric: its hosts, switches and links. Hosts are numbered first, so a host's
/// number is also its node number. A host never forwards packets.
class Topology {
 public:
  /// A link, as seen from the port at one of its ends.
  struct Link {
    NodeId peer = 0;
    PortId peer_port = 0;
    Cable cable;
    int number = 0;  ///< the port's number as shown to users, which a topology file may set
  };

  /// A host or a switch.
  struct Node {
    std::string name;
    std::vector<Link> ports{};
    std::uint16_t group = 0;  ///< the dragonfly group
    std::string label{};      ///< the node's name in a topology file
    /// The maximum number of links that a host uses. Any further links are connected but idle.
    PortId max_used_ports = kMaxAdapterPorts;
    std::uint64_t guid = 0;  ///< the GUID, if an InfiniBand topology file gives it
    /// True for a router, which joins InfiniBand subnets. A subnet's routing engine sees each of
    /// its ports as a host.
    bool is_router = false;
    SubnetId subnet = 0;  ///< set by `from`, for every node but a router

    /// Returns the label without the identifier in brackets that may end it.
    std::string description() const { return label.substr(0, label.rfind(" (")); }
  };

  /// Throws ValueError if a fabric may not have this many links. A generator can call this before
  /// it spends time on making them.
  static void check_link_count(std::int64_t links);
  /// Throws ValueError if a fabric may not have this many switches.
  static void check_switch_count(std::int64_t switches);

  /// Makes a topology with this many hosts and no links. Throws ValueError if there are fewer than
  /// two hosts, or more than kMaxHosts.
  explicit Topology(std::int64_t hosts);
  /// Adds switches named KIND0, KIND1 and so on, and returns the first. Throws ValueError if there
  /// would be more than kMaxSwitches.
  NodeId add_switches(const std::string& kind, std::int64_t count);
  /// Links two nodes, by the next free ports of each. Throws ValueError if that exceeds the limit
  /// on links or on ports.
  void connect(NodeId a, NodeId b, const Cable& cable, std::int64_t parallel_links = 1);

  /// Builds the topology that `fabric.topology` names. Its cables do not yet include PHY latency
  /// and loss. Throws InputError.
  static Topology from(const Settings& settings);

  HostId host_count() const { return host_count_; }
  NodeId node_count() const { return static_cast<NodeId>(nodes_.size()); }
  NodeId switch_count() const { return node_count() - host_count_; }
  std::int64_t link_count() const { return link_count_; }
  bool is_host(NodeId id) const { return id < host_count_; }
  const Node& node(NodeId id) const { return nodes_[id]; }
  PortId port_count(NodeId id) const { return static_cast<PortId>(node(id).ports.size()); }
  /// Returns how many ports a host uses. They are always its first ports.
  PortId used_ports(HostId host) const {
    return std::min(port_count(host), node(host).max_used_ports);
  }
  /// Returns the total rate of the ports that a host uses.
  BitsPerSecond host_rate(HostId host) const;
  Node& node(NodeId id) { return nodes_[id]; }
  const Link& link(PortRef end) const { return nodes_[end.node].ports[end.port]; }
  PortRef far_end(PortRef end) const { return {link(end).peer, link(end).peer_port}; }
  /// True if a link joins two groups of a dragonfly.
  bool is_global(PortRef end) const {
    return !is_host(end.node) && !is_host(link(end).peer) &&
           nodes_[end.node].group != nodes_[link(end).peer].group;
  }

  /// Returns the routers between subnets.
  std::vector<NodeId> routers() const;
  /// True if two hosts are in different subnets. It is false if either is not a host, such as the
  /// address of a reduction engine.
  bool are_in_two_subnets(HostId one, HostId other) const {
    return host_subnets.are_apart(one, other);
  }

  /// Returns the number of disconnected parts of the fabric, counting only each host's first link.
  /// It is valid once `from` has returned.
  std::size_t part_count() const { return first_hosts_.size(); }
  /// Returns the lowest host in the same part as this host, which may be the host itself.
  HostId first_host_of_part(HostId host) const {
    return first_hosts_.size() > 1 ? first_hosts_[parts_[host]] : 0;
  }
  /// Returns the lowest host that host 0 cannot reach, even through another GPU of its server.
  std::optional<HostId> first_host_apart() const;
  /// Returns the ports of the host `from` from which a path leads to the host `to`.
  PortMask ports_between(HostId from, HostId to) const;
  /// Throws ValueError unless the fabric has a host of this number.
  void check_host(std::int64_t host) const;
  /// Throws ValueError unless a path joins the two hosts.
  void check_path(HostId from, HostId to) const;

  /// Replaces a link's cable, in both directions.
  void set_cable(PortRef end, const Cable& cable);

  /// Returns text such as "leaf0 port 3 (to host3)".
  std::string describe_port(NodeId id, PortId port) const;
  std::string describe_port(PortRef end) const { return describe_port(end.node, end.port); }

  /// What is known about the structure of a topology, which routing can exploit.
  enum class Shape : std::uint8_t {
    kAny,
    kTree,  ///< shortest paths go up and then down, and so cannot deadlock
    /// The switches are in groups. Unless the topology has its own lane scheme, `from` gives it
    /// `group_lanes`.
    kDragonfly,
  };

  Shape shape = Shape::kAny;  ///< with routers, the shape of each subnet
  SubnetId subnet_count = 1;
  HostSubnets host_subnets;  ///< set by `from`
  Servers servers;
  /// The number of planes. A plane is a copy of the graph, with its own switches. A host's links
  /// are in the order of the planes.
  int planes = 1;
  /// Warnings for the user, such as about parts of a topology file that were left out.
  std::vector<std::string> warnings;

  /// The host that each node number in the topology file stands for. It is filled only for a file
  /// that numbers hosts and switches together.
  std::vector<std::optional<HostId>> host_of_file_node;
  /// The path of the topology file, if there is one.
  std::string file;
  LaneScheme lane_scheme;
  std::optional<SwitchGrid> grid;  ///< set for a mesh or a torus

 private:
  void copy_into_planes(int count);
  void find_parts();
  std::string describe_host(HostId host) const;
  std::string in_file() const { return file.empty() ? "" : " in " + file; }

  HostId host_count_;
  std::vector<Node> nodes_;
  std::int64_t link_count_ = 0;
  std::vector<std::uint32_t> parts_;  ///< by node
  std::vector<HostId> first_hosts_;   ///< by part
};

/// The registry of topologies, whose names are the values of `fabric.topology`.
using Topologies = Registry<Topology(const Settings&)>;

}  // namespace weft
