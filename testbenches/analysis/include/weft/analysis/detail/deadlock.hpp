#pragma once

#include <optional>

#include <weft/fabric/network_snapshot.hpp>

namespace weft {

/// Describes a fabric that has stalled, and names any cycle of ports that wait for each other.
Finding describe_stall(const NetworkSnapshot& network);

/// Looks for a cycle of ports that have all been blocked since `since_ps`. This finds a deadlock in
/// a run that reached its stop time while other traffic still moved.
std::optional<Finding> warn_of_deadlock(const NetworkSnapshot& network, Picoseconds since_ps);

}  // namespace weft
