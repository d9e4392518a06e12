#pragma once

#include <weft/fabric/fabric_plan.hpp>
#include <weft/switch/buffer_partition.hpp>

namespace weft {

/// A switch's ports, with the delays that its SwitchConfig gives its own ends, whatever its model.
std::vector<PortConfig> ports_of_buffer(const FabricPlan& plan, NodeId node);

/// How a switch of the plan divides its memory.
BufferPartition buffer_partition_of(const FabricPlan& plan, NodeId node);

/// The same in words: its whole memory, and then a line for each part that the switch has.
std::vector<std::string> ledger_of(const FabricPlan& plan, NodeId node);

/// Draws up each switch's memory ledger, and fills in the plan's findings and admissible sizes.
/// Throws InputError for a switch that cannot be built.
void review_buffers(const Settings& settings, FabricPlan& plan);

/// True for the warnings that a buffer's ledger helps to explain.
bool warns_of_lossless_drop(const Finding& finding);

}  // namespace weft
