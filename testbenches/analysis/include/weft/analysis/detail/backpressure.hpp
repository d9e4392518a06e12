#pragma once

#include <optional>

#include <weft/fabric/network_snapshot.hpp>
#include <weft/network/flow.hpp>

namespace weft {

/// The cycle of ports that wait for each other, for a fabric that has stalled.
Finding describe_stall(const NetworkSnapshot& network);

/// For a run that was cut off while other traffic still moved: a cycle of ports that have all been
/// blocked since `since_ps`.
std::optional<Finding> warn_of_deadlock(const NetworkSnapshot& network, Picoseconds since_ps);

/// Where the worst pause or credit stall of a run began, how far it spread, and its victims.
///
/// A port that was blocked for a tenth as long as the worst blames the output in whose long queue
/// its packets most often ended up; following the blame leads to a port that did not wait, or to a
/// host. The victims are those of `slow_flows` whose lane was blocked at a port on the way, and not
/// that origin.
std::optional<Finding> describe_backpressure(
    const NetworkSnapshot& network, const std::vector<Flow>& slow_flows,
    const std::function<std::vector<PortRef>(const Flow&)>& path_of,
    const std::function<std::string(SourceId)>& source_name, Picoseconds start_ps);

}  // namespace weft
