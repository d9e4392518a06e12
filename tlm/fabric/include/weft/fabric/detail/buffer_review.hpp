#pragma once

#include <weft/fabric/fabric_plan.hpp>
#include <weft/switch/buffer_partition.hpp>

namespace weft {

/// Returns a switch's ports as its buffer sees them. The switch's own ends have the delays from its
/// SwitchConfig, even if the switch has another model.
std::vector<PortConfig> ports_of_buffer(const FabricPlan& plan, NodeId node);

/// Returns how a switch of the plan divides its memory.
BufferPartition buffer_partition_of(const FabricPlan& plan, NodeId node);

/// Returns a switch's ledger, which describes that division in words. The first line covers the
/// whole memory, and each later line covers one part.
std::vector<std::string> ledger_of(const FabricPlan& plan, NodeId node);

/// Checks each switch's memory, and adds its ledger, its warnings and the admissible frame sizes to
/// the plan. Throws InputError for a switch that cannot be built.
void review_buffers(const Settings& settings, FabricPlan& plan);

/// True for a warning that a lossless priority can drop. The ledger helps to explain such a
/// warning.
bool warns_of_lossless_drop(const Finding& finding);

}  // namespace weft
