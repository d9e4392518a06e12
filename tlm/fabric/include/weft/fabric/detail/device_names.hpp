#pragma once

#include <string_view>

#include <weft/fabric/topology.hpp>

namespace weft {

/// The device that a user names, in any letter case. Throws ValueError, with the nearest name.
NodeId device_named(const Topology& topology, std::string_view name);

/// Likewise, and it refuses a host.
NodeId switch_named(const Topology& topology, std::string_view name);

/// The first device's end of the link that `["leaf0", "spine1"]` names. Throws ValueError.
PortRef link_named(const Topology& topology, std::string_view text);

}  // namespace weft
