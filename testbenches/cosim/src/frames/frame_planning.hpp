#pragma once

// What a design that takes whole frames changes in the fabric's plan.

#include "frame_unit.hpp"

namespace weft {

/// For a port whose PFC is done by the design: returns the maximum time from the arrival of a pause
/// until the last frame starts on the link.
Picoseconds design_pause_response_ps(const FrameUnit& unit, const Framing& framing,
                                     BitsPerSecond rate);

/// Makes the table's design the model of a node in the plan.
void plan_rtl_node(const RtlTable& table, NodeId node, FabricPlan& plan);

}  // namespace weft
