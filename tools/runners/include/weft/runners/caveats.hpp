#pragma once

#include <map>
#include <string>
#include <vector>

#include <weft/harness/scenario.hpp>
#include <weft/runners/trial.hpp>

namespace weft {

/// True for the findings that qualify the figures of area, power and cost.
bool is_of_hardware(const Finding& finding);

/// True for a metric that counts only the flows that completed.
bool is_of_completed_flows(const std::string& metric);

/// "fct.max_ns" for "traffic.NAME.fct.max_ns", and "" for a metric of the whole run.
std::string without_source(const std::string& metric);

/// Collects the sentences that a reader must see before comparing designs by some metrics.
class Caveats {
 public:
  /// Adds a run. All the runs of one design must be added together. The name may be empty if there
  /// is only one design.
  void add(const std::string& design, const RunSummary& run);

  /// Says how rough the figures of area, power and cost are, if one of the metrics is such a
  /// figure.
  Texts of_hardware(const Texts& metrics) const;
  /// The same, counting also the metrics on which the scenario has expectations.
  Texts of_hardware(Texts metrics, const Scenario& scenario) const;

  /// Says which designs left flows unfinished, if one of the metrics counts only completed flows.
  Texts of_flows(const Texts& metrics) const;

 private:
  struct Design {
    std::string name;
    double flows = 0;
    double unfinished = 0;
  };

  std::vector<Design> designs_;
  /// The names of the designs that have a finding, by its kind and then its message.
  std::map<std::string, std::map<std::string, Texts>> findings_;
};

}  // namespace weft
