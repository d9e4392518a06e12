#pragma once

#include <vector>

#include <weft/traffic/demand.hpp>
#include <weft/traffic/detail/collective_plan.hpp>

namespace weft {

/// Passes to `note` what `calls` calls of a collective will send between servers. `hosts` is
/// indexed by rank.
void forecast_collective(const CollectivePlan& plan, const std::vector<HostId>& hosts,
                         HostId gpus_per_server, double calls, const DemandSink& note);

}  // namespace weft
