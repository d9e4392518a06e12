#pragma once

#include <weft/journeys/journey.hpp>

#include "device_processes.hpp"

namespace weft {

/// Writes a slice for each stay of a data packet in a device, with its stages inside, and an arrow
/// to its next stay. A slice that is not over at `end_ps` is left unfinished.
void write_packet_tracks(DeviceProcesses& devices, const std::map<FlowId, FollowedFlow>& flows,
                         Picoseconds end_ps);

}  // namespace weft
