#pragma once

#include <string>

#include <weft/base/metrics.hpp>
#include <weft/harness/scenario.hpp>

namespace weft {

/// True if a name stands for a declared metric, with or without "traffic.NAME." before it.
bool is_metric_name(const std::string& name);

/// The nearest name, or where to find them all.
std::string remedy_for_unknown_metric(const std::string& name);

/// False if a name stands for a metric that the scenario's `fidelity` lacks.
bool level_measures(const Settings& settings, const std::string& name);
/// Throws InputError for such a name.
void check_level_measures(const Settings& settings, const std::string& name, const Origin& origin);

/// Without those that it lacks.
Metrics measured_at_level(const Settings& settings, const Metrics& metrics);

/// Throws InputError unless a run of this scenario could have the metric.
void check_metric(const Scenario& scenario, const std::string& name, const Origin& origin,
                  const Names& further_sources = {});

}  // namespace weft
