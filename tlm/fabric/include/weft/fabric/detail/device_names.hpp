#pragma once

#include <string_view>

#include <weft/fabric/topology.hpp>

namespace weft {

/// Returns the device with this name, in any letter case. If there is none, throws a ValueError
/// that suggests the nearest name.
NodeId device_named(const Topology& topology, std::string_view name);

/// Works as `device_named` does, but also refuses a host.
NodeId switch_named(const Topology& topology, std::string_view name);

/// Finds a link from text such as `["leaf0", "spine1"]`, and returns its end at the first device.
/// Throws ValueError.
PortRef link_named(const Topology& topology, std::string_view text);

}  // namespace weft
