#pragma once

#include <vector>

#include <weft/fabric/fabric_plan.hpp>
#include <weft/traffic/source.hpp>

namespace weft {

/// Adds a fault to the plan for each `failure` line in the sources' htsim matrices. The link is
/// down from time zero, and routes avoid it. Throws InputError if a line does not name one link of
/// this fabric.
void add_htsim_failures(FabricPlan& plan, const std::vector<NamedSource>& sources);

}  // namespace weft
