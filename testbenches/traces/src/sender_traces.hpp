#pragma once

#include <weft/journeys/journey.hpp>

#include "device_processes.hpp"

namespace weft {

// The rate, window and round trip of the end that sends each flow's data.

/// Every change, as counters of its host.
void write_sender_counters(DeviceProcesses& devices, const std::map<FlowId, FollowedFlow>& flows);

/// As CSV, with a row for each packet and each acknowledgement.
void write_sender_table(OutputFile& file, const std::map<FlowId, FollowedFlow>& flows);

}  // namespace weft
