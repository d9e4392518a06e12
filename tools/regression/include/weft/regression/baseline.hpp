#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <weft/regression/regression.hpp>

namespace weft {

/// The metrics of earlier runs, and how far later ones may stray. Everything throws InputError.
class Baseline {
 public:
  using Figures = std::map<std::string, double>;

  /// A file that does not exist is an empty baseline if it `is_to_be_recorded`.
  Baseline(std::string path, bool is_to_be_recorded);

  /// For the metrics that no other pattern of the file matches, as a share of the stored value.
  void set_tolerance(double share);

  /// Refuses a stored metric that the scenario's `fidelity` lacks.
  void check_level_of(const std::string& scenario, const std::string& seed) const;

  /// With a reason for each stored metric that the run lacks or has strayed from.
  Objection compare(const std::string& scenario, const std::string& seed,
                    const Figures& metrics) const;

  void record(const std::string& scenario, const std::string& seed, const Figures& metrics) {
    runs_[name_of(scenario)][seed] = metrics;
  }

  std::string json() const;

 private:
  std::vector<std::string> strays_of(const std::string& scenario, const std::string& seed,
                                     const Figures& metrics) const;
  bool is_of_some_metric(const std::string& pattern) const;
  std::string name_of(const std::string& scenario) const;
  double tolerance_of(const std::string& metric) const;

  std::string path_;
  Figures tolerances_{{"*", 0.01}};  ///< by shell pattern
  std::optional<double> given_tolerance_;
  /// By the scenario's path from the baseline's folder, and then by seed.
  std::map<std::string, std::map<std::string, Figures>> runs_;
};

}  // namespace weft
