#pragma once

#include <optional>
#include <string>
#include <vector>

#include <weft/base/registry.hpp>
#include <weft/link/link_config.hpp>

namespace weft {

using NodeId = std::uint32_t;

constexpr std::int64_t kMostHosts = 262'144;
constexpr std::int64_t kMostSwitches = 32'768;
constexpr std::int64_t kMostLinks = 1'048'576;

/// The graph of a fabric. Hosts come first, so a host's number is also its node's.
class Topology {
 public:
  struct Link {
    NodeId peer = 0;
    PortId peer_port = 0;
    Cable cable;
  };

  struct Node {
    std::string name;
    std::vector<Link> ports;
  };

  /// These throw ValueError past a limit.
  explicit Topology(std::int64_t hosts);
  /// Adds KIND0, KIND1 and so on, and returns the first.
  NodeId add_switches(const std::string& kind, std::int64_t count);
  void connect(NodeId a, NodeId b, const Cable& cable);

  /// The topology that `fabric.topology` names. Throws InputError.
  static Topology from(const Settings& settings);

  HostId host_count() const { return host_count_; }
  NodeId node_count() const { return static_cast<NodeId>(nodes_.size()); }
  NodeId switch_count() const { return node_count() - host_count_; }
  std::int64_t link_count() const { return link_count_; }
  bool is_host(NodeId id) const { return id < host_count_; }
  const Node& node(NodeId id) const { return nodes_[id]; }

  /// "leaf0 port 3 (to host3)".
  std::string describe_port(NodeId id, PortId port) const;

  /// If the topology was read from a file that numbers hosts and switches together: the host that
  /// each of its numbers stands for.
  std::vector<std::optional<HostId>> host_of_file_node;

 private:
  void check_connected() const;

  HostId host_count_;
  std::vector<Node> nodes_;
  std::int64_t link_count_ = 0;
};

/// The values of `fabric.topology`.
using Topologies = Registry<Topology(const Settings&)>;

}  // namespace weft
