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

/// What a reader must know before weighing designs by some metrics, in sentences.
class Caveats {
 public:
  /// The runs of one design come one after another. A lone design needs no name.
  void add(const std::string& design, const RunSummary& run);

  /// How rough the figures are, if one of the metrics is of area, power or cost.
  Texts of_hardware(const Texts& metrics) const;
  /// The same, with the metrics of which a scenario expects something too.
  Texts of_hardware(Texts metrics, const Scenario& scenario) const;

  /// Which designs left flows unfinished, if one of the metrics leaves those out.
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
