#pragma once

#include <vector>

#include <weft/base/metrics.hpp>
#include <weft/fabric/fabric_plan.hpp>
#include <weft/harness/scenario.hpp>
#include <weft/traffic/source.hpp>

namespace weft {

/// A scenario that has been read in full and found sound, and that is ready to be built.
struct RunPlan {
  /// Throws InputError.
  explicit RunPlan(Scenario source);

  /// The `fabric.*` metrics.
  Metrics fabric_metrics() const;

  Scenario scenario;
  /// The memory ledgers and the warnings.
  Findings findings;
  Picoseconds stop_ps;
  Picoseconds warmup_ps;
  FabricPlan fabric;
  std::vector<NamedSource> sources;
};

}  // namespace weft
