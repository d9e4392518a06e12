#pragma once

#include <memory>
#include <vector>

#include <weft/link/packet.hpp>

namespace weft {

/// Ports that lead to a destination by equally short paths.
using PortGroup = std::vector<PortId>;

/// Where a host is attached. An edge is a switch that has hosts.
struct HostAttachment {
  std::uint32_t edge = 0;
  PortId port = 0;
};

/// One switch's routes. Hosts behind one edge share an entry, and entries share port groups.
struct RouteTable {
  static constexpr std::uint32_t kNotAnEdge = ~0U;

  std::shared_ptr<const std::vector<HostAttachment>> attachments;  ///< by host, for all switches
  std::uint32_t own_edge = kNotAnEdge;
  std::vector<std::uint16_t> group_of_edge;
  std::vector<PortGroup> groups;
  /// By host: the subnet manager's choice within the group. Made only for the `static` policy.
  std::vector<PortId> fixed_port;
};

}  // namespace weft
