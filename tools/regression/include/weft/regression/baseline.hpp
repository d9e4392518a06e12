#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <weft/regression/regression.hpp>

namespace weft {

/// The metrics of earlier runs, and the tolerances within which later runs must stay. All its
/// functions report errors as InputError.
class Baseline {
 public:
  using Figures = std::map<std::string, double>;

  /// With `is_to_be_recorded`, a file that does not exist is an empty baseline.
  Baseline(std::string path, bool is_to_be_recorded);

  /// Sets the tolerance, as a share of the stored value, of the metrics that no more specific
  /// pattern in the file matches.
  void set_tolerance(double share);

  /// Throws InputError if a stored metric is not measured at the scenario's `fidelity`.
  void check_level_of(const std::string& scenario, const std::string& seed) const;

  /// Gives a reason for each stored metric that the run lacks, or that is out of tolerance.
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
