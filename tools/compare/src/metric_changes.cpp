#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include <weft/base/detail/text.hpp>
#include <weft/compare/metric_changes.hpp>
#include <weft/runners/caveats.hpp>

namespace weft {
namespace {

/// The metrics by which a design is usually judged, most important first. A job's metrics have the
/// prefix traffic.NAME.
const std::vector<std::string> kJobHeadlines{"step_ns", "time_ns", "busbw_gbytes_per_s"};
const std::vector<std::string> kRunHeadlines{
    "flows.failed", "fct.max_ns",     "fct.p99_ns",     "fct.p50_ns", "slowdown.p99",
    "goodput_gbps", "latency.p99_ns", "drops.total",    "pfc.pauses", "buffer.peak_bytes",
    "cost.capital", "power.watts",    "area.buffer_mm2"};

/// A metric's values, by seed.
using Samples = std::map<std::string, double>;

std::map<std::string, Samples> samples_in(const StoredDesign& design) {
  std::map<std::string, Samples> by_metric;
  for (const StoredDesign::Run& run : design.runs) {
    for (const auto& [metric, value] : run.summary.metrics) by_metric[metric][run.seed] = value;
  }
  return by_metric;
}

Estimate estimate_from(const Samples& samples, std::size_t seeds) {
  std::vector<double> values;
  for (const auto& entry : samples) values.push_back(entry.second);
  return Estimate(values, seeds);
}

std::optional<double> margin_of_difference(const MetricChanges::Change& change, const Samples& from,
                                           const Samples& to) {
  if (!change.from.margin || !change.to.margin) return std::nullopt;
  // Runs with the same seed have the same traffic, so pairing them cancels much of the noise.
  std::vector<double> differences;
  for (const auto& [seed, value] : from) {
    if (to.count(seed) != 0) differences.push_back(to.at(seed) - value);
  }
  return differences.size() == std::max(from.size(), to.size())
             ? Estimate(differences).margin
             : std::hypot(*change.from.margin, *change.to.margin);
}

/// True if the metric leaves out unfinished flows. For a source's metric, only that source's flows
/// count.
bool omits_flows(const std::map<std::string, Samples>& samples, const std::string& metric) {
  if (!is_of_completed_flows(metric)) return false;
  const std::string own = without_source(metric);
  const std::string source = own.empty() ? "" : metric.substr(0, metric.size() - own.size());
  const auto total = samples.find(source + "flows.total");
  const auto completed = samples.find(source + "flows.completed");
  return total != samples.end() && completed != samples.end() && total->second != completed->second;
}

bool is_expected(const StoredDesign& design, const std::string& metric) {
  const std::string key = "expect." + metric;
  return design.settings.count(key) + design.settings.count(key + ".min") +
             design.settings.count(key + ".max") >
         0;
}

/// The metric's rank among the headline metrics, or a rank after them all if it is not one of them.
std::size_t headline_place_of(const std::string& metric) {
  const auto job = std::find(kJobHeadlines.begin(), kJobHeadlines.end(), without_source(metric));
  if (job != kJobHeadlines.end()) return job - kJobHeadlines.begin();
  return kJobHeadlines.size() +
         (std::find(kRunHeadlines.begin(), kRunHeadlines.end(), metric) - kRunHeadlines.begin());
}

/// The size of a change. It is from 0 to 1 for values of the same sign, and the same for a doubling
/// as for a halving.
double size_of(const MetricChanges::Change& change) {
  return std::abs(change.difference()) /
         std::max(std::abs(change.from.mean), std::abs(change.to.mean));
}

}  // namespace

std::map<std::string, Estimate> estimates_of(const StoredDesign& design) {
  std::map<std::string, Estimate> estimates;
  for (const auto& [metric, samples] : samples_in(design))
    estimates.emplace(metric, estimate_from(samples, design.runs.size()));
  return estimates;
}

std::optional<double> MetricChanges::Change::relative() const {
  return from.mean == 0 ? std::nullopt : std::optional(difference() / std::abs(from.mean));
}

bool MetricChanges::Change::is_within_noise() const {
  return margin && std::abs(difference()) <= *margin;
}

MetricChanges::MetricChanges(const StoredDesign& from, const StoredDesign& to) {
  const std::map<std::string, Samples> before = samples_in(from);
  const std::map<std::string, Samples> after = samples_in(to);
  const auto repeats = [](const auto& samples, const std::string& metric) {
    const auto whole = samples.find(without_source(metric));
    return whole != samples.end() && whole->second == samples.at(metric);
  };
  for (const auto& [metric, samples] : after) {
    if (before.count(metric) == 0) only_to.emplace(metric, estimate_from(samples, to.runs.size()));
  }
  for (const auto& [metric, samples] : before) {
    if (after.count(metric) == 0) {
      only_from.emplace(metric, estimate_from(samples, from.runs.size()));
      continue;
    }
    Change change{metric, estimate_from(samples, from.runs.size()),
                  estimate_from(after.at(metric), to.runs.size())};
    if (change.difference() == 0 || size_of(change) < kRounding) {
      unchanged.push_back(metric);
      continue;
    }
    change.margin = margin_of_difference(change, samples, after.at(metric));
    change.omits_flows = omits_flows(before, metric) || omits_flows(after, metric);
    change.is_headline = is_expected(from, metric) || is_expected(to, metric) ||
                         headline_place_of(metric) < kJobHeadlines.size() + kRunHeadlines.size();
    change.is_repeat = !change.is_headline && repeats(before, metric) && repeats(after, metric);
    moved.push_back(change);
  }
  const auto rank_of = [](const Change& change) {
    return std::tuple(!change.is_headline, headline_place_of(change.metric),
                      change.is_within_noise(), -size_of(change));
  };
  std::stable_sort(moved.begin(), moved.end(),
                   [&](const Change& a, const Change& b) { return rank_of(a) < rank_of(b); });
}

Texts main_metrics(const std::vector<MetricChanges>& all, std::size_t max_count) {
  std::map<std::pair<std::size_t, std::string>, double> sizes;  // in the order of the headlines
  for (const MetricChanges& changes : all) {
    for (const MetricChanges::Change& change : changes.moved) {
      if (!change.is_headline) continue;
      double& size = sizes[{headline_place_of(change.metric), change.metric}];
      size = std::max(size, change.is_within_noise() ? 0 : size_of(change));
    }
  }
  std::set<std::string> families;
  std::multimap<double, std::string, std::greater<>> ranked;
  for (const auto& [placed, size] : sizes) {
    const std::string& metric = placed.second;
    if (families.insert(metric.substr(0, metric.rfind('.'))).second)
      ranked.emplace(ranked.empty() ? HUGE_VAL : size, metric);
  }
  Texts metrics;
  for (const auto& entry : ranked) {
    if (metrics.size() < max_count) metrics.push_back(entry.second);
  }
  return metrics;
}

}  // namespace weft
