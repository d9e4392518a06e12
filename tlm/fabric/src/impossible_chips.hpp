#pragma once

#include <weft/base/settings.hpp>
#include <weft/fabric/fabric_plan.hpp>
#include <weft/switch/buffer_partition.hpp>

namespace weft {

/// Throws InputError, with the sum that fails, if a switch is promised more cells, descriptors or
/// bandwidth than it has, or has a lossless priority in no pool.
void refuse_impossible_chip(const Settings& settings, const FabricPlan& plan, NodeId node,
                            const BufferPartition& ledger);

}  // namespace weft
