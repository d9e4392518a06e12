#pragma once

#include <weft/journeys/journey.hpp>

#include "device_processes.hpp"

namespace weft {

// These write the rate, window and round trip of the end that sends each flow's data.

/// Writes every change to the timeline, as counters of the sending host.
void write_sender_counters(DeviceProcesses& devices, const std::map<FlowId, FollowedFlow>& flows);

/// Writes a CSV table, with a row for each packet and each acknowledgement.
void write_sender_table(OutputFile& file, const std::map<FlowId, FollowedFlow>& flows);

}  // namespace weft
