#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <weft/compare/stored_design.hpp>
#include <weft/sweep/estimate.hpp>

namespace weft {

/// Each metric of a design, over the runs that measured it.
std::map<std::string, Estimate> estimates_of(const StoredDesign& design);

/// How the metrics of one design differ from those of another.
struct MetricChanges {
  struct Change {
    std::string metric;
    Estimate from;
    Estimate to;
    /// Half of the 95% confidence interval of the difference, if either design has several seeds.
    std::optional<double> margin{};
    /// It is one of those that a design is usually judged by, or a scenario expects something of
    /// it.
    bool is_headline = false;
    /// It is a source's, and says what the whole run's does.
    bool is_repeat = false;

    double difference() const { return to.mean - from.mean; }
    /// Nothing if it began at zero.
    std::optional<double> relative() const;
    bool is_within_noise() const;
  };

  MetricChanges(const StoredDesign& from, const StoredDesign& to);

  /// The headline metrics, and then those beyond the noise and those within it, largest first.
  std::vector<Change> moved;
  std::vector<std::string> unchanged;
  std::map<std::string, Estimate> only_from;
  std::map<std::string, Estimate> only_to;
};

}  // namespace weft
