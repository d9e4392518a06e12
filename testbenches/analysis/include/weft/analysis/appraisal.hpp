#pragma once

#include <vector>

#include <weft/base/metrics.hpp>
#include <weft/base/registry.hpp>
#include <weft/base/settings.hpp>
#include <weft/base/table.hpp>
#include <weft/fabric/network_snapshot.hpp>

namespace weft {

/// What is known of a design at any level of detail, and the results that can be added to.
struct Appraisal {
  const Settings& settings;
  const FabricPlan& plan;
  /// Null before a run, as in `weft check`. The metrics are then only those of the plan.
  const NetworkSnapshot* snapshot;
  Metrics& metrics;
  std::vector<Table>& tables;
  Findings& findings;
};

/// They derive results of their own, in order of name, before the expectations are judged. Each is
/// called on the kernel's thread, whenever a result is made.
using Appraisers = Registry<void(const Appraisal&)>;

inline void appraise(const Appraisal& appraisal) {
  for (const std::string& name : Appraisers::names()) Appraisers::find(name)(appraisal);
}

}  // namespace weft
