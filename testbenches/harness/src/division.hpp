#pragma once

#include <weft/fabric/partition_map.hpp>
#include <weft/harness/run_plan.hpp>

namespace weft {

/// Cuts a plan's fabric for its threads, and sets `plan.threads` to how many can be used. Throws
/// InputError if the plan gives a number of partitions, and links of no latency forbid a cut.
PartitionMap divide(RunPlan& plan);

}  // namespace weft
