#pragma once

#include <string>

#include <weft/base/metrics.hpp>
#include <weft/harness/scenario.hpp>

namespace weft {

/// True if `name` is a declared metric. It may start with "traffic.NAME.", if the metric is
/// measured per source.
bool is_metric_name(const std::string& name);

/// Returns advice for an unknown metric: the nearest name, or the command that lists them all.
std::string remedy_for_unknown_metric(const std::string& name);

/// False if `name` is a metric that the scenario's `fidelity` does not measure.
bool level_measures(const Settings& settings, const std::string& name);
/// Throws InputError if `level_measures` is false.
void check_level_measures(const Settings& settings, const std::string& name, const Origin& origin);

/// Returns the metrics without those that the scenario's `fidelity` does not measure.
Metrics measured_at_level(const Settings& settings, const Metrics& metrics);

/// Throws InputError unless a run of this scenario could have the metric.
void check_metric(const Scenario& scenario, const std::string& name, const Origin& origin,
                  const Names& further_sources = {});

}  // namespace weft
