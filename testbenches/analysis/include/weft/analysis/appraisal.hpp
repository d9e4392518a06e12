#pragma once

#include <vector>

#include <weft/base/metrics.hpp>
#include <weft/base/registry.hpp>
#include <weft/base/settings.hpp>
#include <weft/base/table.hpp>
#include <weft/fabric/network_snapshot.hpp>

namespace weft {

/// What an appraiser works on: the design, as far as every level of detail knows it, and the
/// results to which the appraiser may add.
struct Appraisal {
  const Settings& settings;
  const FabricPlan& plan;
  /// Null before a run, as in `weft check`. The metrics then hold only what the plan gives.
  const NetworkSnapshot* snapshot;
  Metrics& metrics;
  std::vector<Table>& tables;
  Findings& findings;
};

/// The appraisers: functions that derive further results, such as a fabric's cost. They are called
/// in order of name, on the kernel's thread, whenever a result is made and before its expectations
/// are checked.
using Appraisers = Registry<void(const Appraisal&)>;

/// Calls every appraiser.
inline void appraise(const Appraisal& appraisal) {
  for (const std::string& name : Appraisers::names()) Appraisers::find(name)(appraisal);
}

}  // namespace weft
