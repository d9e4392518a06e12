#pragma once

#include <optional>

#include <weft/fabric/fabric.hpp>

namespace weft {

/// The cycle of ports that wait for each other, for a fabric that has stalled.
Finding describe_stall(const Fabric& fabric);

/// Where the worst pause or credit stall of a run began, how far it spread, and its victims.
///
/// A port that waited for a twentieth of the run blames the output in whose long queue its packets
/// most often ended up; following the blame leads to a port that did not wait, or to a host. The
/// victims are those of `slow_flows` that cross a waiting port on the way, and not that origin.
std::optional<Finding> describe_backpressure(
    const Fabric& fabric, const std::vector<Flow>& slow_flows,
    const std::function<std::string(std::uint16_t)>& source_name, Picoseconds start_ps,
    Picoseconds end_ps);

}  // namespace weft
