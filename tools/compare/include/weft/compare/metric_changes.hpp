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
    /// Half of the 95% confidence interval of the difference, if each design has several seeds and
    /// all of them measured it.
    std::optional<double> margin{};
    /// It is one of those that a design is usually judged by, or a scenario expects something of
    /// it.
    bool is_headline = false;
    /// It is a source's, and says what the whole run's does.
    bool is_repeat = false;
    /// It counts only completed flows, and either design had others.
    bool omits_flows = false;

    double difference() const { return to.mean - from.mean; }
    /// Nothing if it began at zero.
    std::optional<double> relative() const;
    /// Without a margin, it is neither.
    bool is_within_noise() const;
    bool is_beyond_noise() const { return margin && !is_within_noise(); }
  };

  MetricChanges(const StoredDesign& from, const StoredDesign& to);

  /// The headline metrics, and then those beyond the noise and those within it, largest first.
  std::vector<Change> moved;
  std::vector<std::string> unchanged;
  std::map<std::string, Estimate> only_from;
  std::map<std::string, Estimate> only_to;
};

/// The few headline metrics that tell most about how the designs differ: the first that moved, and
/// then those that moved most, with one of each family such as fct.
std::vector<std::string> main_metrics(const std::vector<MetricChanges>& all, std::size_t most);

}  // namespace weft
