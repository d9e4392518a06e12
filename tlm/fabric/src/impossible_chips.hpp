#pragma once

#include <weft/base/settings.hpp>
#include <weft/fabric/fabric_plan.hpp>
#include <weft/switch/buffer_partition.hpp>

namespace weft {

/// Throws InputError if a switch's settings need more cells, descriptors or bandwidth than the
/// switch has, or leave a lossless priority in no pool. The error shows the sum that does not fit.
void refuse_impossible_chip(const Settings& settings, const FabricPlan& plan, NodeId node,
                            const BufferPartition& partition);

}  // namespace weft
