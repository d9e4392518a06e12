#pragma once

#include <weft/fabric/partition_map.hpp>
#include <weft/harness/run_plan.hpp>

namespace weft {

/// Cuts a plan's fabric into partitions, and sets `plan.threads` to the number of threads that can
/// be used. Throws InputError if the plan asks for more partitions than links of zero latency
/// allow.
PartitionMap partition_fabric(RunPlan& plan);

}  // namespace weft
