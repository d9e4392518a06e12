#pragma once

#include <optional>

#include <weft/fabric/network_snapshot.hpp>
#include <weft/network/flow.hpp>

namespace weft {

/// Reports where the worst pause or credit stall of a run began, how far it spread, and which flows
/// were its victims.
///
/// The search starts at each port that was blocked for more than a tenth as long as the worst port.
/// Such a port blames the next switch's output in whose long queue its packets most often ended up.
/// The blame is followed to the origin: a port that did not wait, or that leads to a host. A victim
/// is one of `slow_flows` that does not use the origin, but whose lane was blocked at a port to
/// which the stall spread.
std::optional<Finding> describe_backpressure(
    const NetworkSnapshot& network, const std::vector<Flow>& slow_flows,
    const std::function<std::vector<PortRef>(const Flow&)>& path_of,
    const std::function<std::string(SourceId)>& source_name, Picoseconds start_ps);

}  // namespace weft
