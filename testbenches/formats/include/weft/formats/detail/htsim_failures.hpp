#pragma once

#include <vector>

#include <weft/fabric/fabric_plan.hpp>
#include <weft/traffic/source.hpp>

namespace weft {

/// Makes a fault of each `failure` line in the sources' htsim matrices: its link is down, and
/// routed around, from time zero. Throws InputError if a line does not name one link of this
/// fabric.
void add_htsim_failures(FabricPlan& plan, const std::vector<NamedSource>& sources);

}  // namespace weft
