#include <algorithm>
#include <cmath>
#include <tuple>

#include <weft/base/detail/text.hpp>
#include <weft/compare/metric_changes.hpp>

namespace weft {
namespace {

/// Releases have summed in different ways, and a spreadsheet keeps 15 digits.
constexpr double kRounding = 1e-9;

/// What a design is usually judged by, in order. A job's figures come under its source's name.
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

Estimate estimate_from(const Samples& samples) {
  std::vector<double> values;
  for (const auto& entry : samples) values.push_back(entry.second);
  return Estimate(values);
}

std::optional<double> margin_of_difference(const Samples& from, const Samples& to) {
  // Runs with one seed have the same traffic, so much of their chance cancels.
  Samples differences;
  for (const auto& [seed, value] : from) {
    if (to.count(seed) != 0) differences[seed] = to.at(seed) - value;
  }
  if (differences.size() == std::max(from.size(), to.size()))
    return estimate_from(differences).margin;

  const std::optional<double> one = estimate_from(from).margin;
  const std::optional<double> other = estimate_from(to).margin;
  if (one && other) return std::hypot(*one, *other);
  if (!one && !other) return std::nullopt;
  // A lone run is taken to scatter as the others do, which gives their prediction interval.
  return (one ? *one : *other) * std::sqrt(static_cast<double>(from.size() + to.size()));
}

/// "fct.max_ns" for "traffic.NAME.fct.max_ns", and "" for a metric of the whole run.
std::string without_source(const std::string& metric) {
  const std::size_t dot = starts_with(metric, "traffic.") ? metric.find('.', 8) : std::string::npos;
  return dot == std::string::npos ? "" : metric.substr(dot + 1);
}

bool is_expected(const StoredDesign& design, const std::string& metric) {
  const std::string key = "expect." + metric;
  return design.settings.count(key) + design.settings.count(key + ".min") +
             design.settings.count(key + ".max") >
         0;
}

/// A place past the end of the lists if it is in neither.
std::size_t headline_place_of(const std::string& metric) {
  const auto job = std::find(kJobHeadlines.begin(), kJobHeadlines.end(), without_source(metric));
  if (job != kJobHeadlines.end()) return job - kJobHeadlines.begin();
  return kJobHeadlines.size() +
         (std::find(kRunHeadlines.begin(), kRunHeadlines.end(), metric) - kRunHeadlines.begin());
}

/// From 0 to 1 for values of one sign, and the same for a doubling as for a halving.
double size_of(const MetricChanges::Change& change) {
  return std::abs(change.difference()) /
         std::max(std::abs(change.from.mean), std::abs(change.to.mean));
}

}  // namespace

std::map<std::string, Estimate> estimates_of(const StoredDesign& design) {
  std::map<std::string, Estimate> estimates;
  for (const auto& [metric, samples] : samples_in(design))
    estimates.emplace(metric, estimate_from(samples));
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
    if (before.count(metric) == 0) only_to.emplace(metric, estimate_from(samples));
  }
  for (const auto& [metric, samples] : before) {
    if (after.count(metric) == 0) {
      only_from.emplace(metric, estimate_from(samples));
      continue;
    }
    Change change{metric, estimate_from(samples), estimate_from(after.at(metric))};
    if (change.difference() == 0 || size_of(change) < kRounding) {
      unchanged.push_back(metric);
      continue;
    }
    change.margin = margin_of_difference(samples, after.at(metric));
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

}  // namespace weft
