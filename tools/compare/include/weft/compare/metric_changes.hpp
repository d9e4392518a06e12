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
    /// Half the width of the 95% confidence interval of the difference. Set only if each design has
    /// several seeds, all of which measured the metric.
    std::optional<double> margin{};
    /// Designs are usually judged by this metric, or one of the scenarios has an expectation on it.
    bool is_headline = false;
    /// This is a traffic source's metric, and has the same values as the metric of the whole run.
    bool is_repeat = false;
    /// The metric counts only completed flows, and one of the designs had flows that did not
    /// complete.
    bool omits_flows = false;

    double difference() const { return to.mean - from.mean; }
    /// The difference as a share of the first value. Unset if the first value is zero.
    std::optional<double> relative() const;
    /// A change without a margin is neither within the noise nor beyond it.
    bool is_within_noise() const;
    bool is_beyond_noise() const { return margin && !is_within_noise(); }
  };

  MetricChanges(const StoredDesign& from, const StoredDesign& to);

  /// The metrics that changed. The headline metrics come first, then the changes beyond the noise,
  /// and then those within it. In the last two groups, the largest change is first.
  std::vector<Change> moved;
  std::vector<std::string> unchanged;
  std::map<std::string, Estimate> only_from;
  std::map<std::string, Estimate> only_to;
};

/// Up to `max_count` headline metrics that best show how the designs differ: the first headline
/// metric that changed, and then those that changed most. Only one metric of each family, such as
/// fct, is taken.
std::vector<std::string> main_metrics(const std::vector<MetricChanges>& all, std::size_t max_count);

}  // namespace weft
