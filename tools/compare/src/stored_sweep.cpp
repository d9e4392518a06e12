#include "stored_sweep.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/runners/grid.hpp>
#include <weft/runners/result_files.hpp>

#include "csv_reader.hpp"
#include "stored_files.hpp"

namespace weft {
namespace {

/// A spreadsheet may save as few as three digits.
constexpr double kSavedPrecision = 0.01;

/// The columns are the varied keys, the seed, the status, the metrics, and then the bottleneck. A
/// key and a metric may have one name, so only their places tell them apart.
std::vector<StoredDesign> read_points(const std::string& folder, const std::string& path) {
  CsvReader csv(path, {"seed", "status", "bottleneck", "failure"});
  const std::size_t seed = csv.column("seed");
  const std::size_t status = csv.column("status");
  const std::size_t bottleneck = csv.column("bottleneck");
  const std::size_t failure = csv.column("failure");
  if (status != seed + 1 || bottleneck < status)
    csv.refuse("the columns are not in the order that a sweep writes", kRestoreRemedy);

  std::vector<StoredDesign> points;
  std::map<Texts, std::size_t> places;
  std::set<std::pair<std::size_t, std::string>> seen;
  while (csv.next()) {
    Texts assignments;
    for (std::size_t i = 0; i < seed; ++i)
      assignments.push_back(csv.headings()[i] + "=" + csv.text(i));
    const auto [place, is_new] = places.try_emplace(assignments, points.size());
    if (is_new) {
      kDesignLimit.check(static_cast<std::int64_t>(places.size()), {folder});
      StoredDesign& point = points.emplace_back(
          StoredDesign{fmt::format("{}", fmt::join(Texts{folder} + assignments, " ")), {folder}});
      for (std::size_t i = 0; i < seed; ++i)
        point.settings.merge(settings_assigned(csv.headings()[i], csv.text(i)));
    }
    if (csv.text(status).empty()) csv.refuse("the row has no status", "remove the row");
    StoredDesign::Run run{std::to_string(csv.integer(seed)), {lowercase(csv.text(status))}};
    for (std::size_t i = status + 1; i < bottleneck; ++i) {
      if (!csv.text(i).empty()) run.summary.metrics[csv.headings()[i]] = csv.number(i);
    }
    if (!csv.text(failure).empty()) run.summary.failures.push_back(csv.text(failure));
    if (!csv.text(bottleneck).empty())
      run.summary.findings.push_back({"bottleneck", "", csv.text(bottleneck)});
    if (!seen.emplace(place->second, run.seed).second)
      csv.refuse("this point has had the seed " + excerpt(run.seed) + " before", "remove the row");
    points[place->second].runs.push_back(std::move(run));
  }
  if (points.empty()) throw InputError({path}, "it has no rows", "run the sweep again");
  return points;
}

/// A key that is not stored had no effect there.
bool has_varied_values(const StoredSettings& stored, const StoredSettings& varied) {
  return std::all_of(varied.begin(), varied.end(), [&](const auto& entry) {
    const auto& [key, text] = entry;
    const auto value = stored.find(key);
    const Declaration* declaration = declaration_of(key);
    // A path is stored as an absolute one.
    if (value != stored.end() && declaration != nullptr && declaration->kind == ValueKind::kPath)
      return std::filesystem::path(text).filename() ==
             std::filesystem::path(value->second).filename();
    return value == stored.end() || is_same_value(key, text, value->second);
  });
}

/// The greatest relative difference of a metric, or 1 if they do not have the same ones.
double distance_between(const RunSummary& one, const RunSummary& other) {
  double distance = one.metrics.size() == other.metrics.size() ? 0 : 1;
  for (const auto& [metric, value] : one.metrics) {
    const auto found = other.metrics.find(metric);
    if (found == other.metrics.end()) return 1;
    if (value != found->second)
      distance = std::max(distance, std::abs(value - found->second) / std::abs(found->second));
  }
  return distance;
}

/// Finds a point's scenario in points/, which also keeps those of earlier sweeps. Nothing there is
/// named in results.csv, so a run is known by its seed, its varied values and its metrics.
class ScenarioFinder {
 public:
  explicit ScenarioFinder(StoredDesign& point)
      : point_(point),
        run_(std::find_if(point.runs.begin(), point.runs.end(), [](const StoredDesign::Run& run) {
          return !run.summary.metrics.empty();
        })) {}

  void offer(const std::string& stem, const std::string& seed, const StoredSettings& settings) {
    if (run_ == point_.runs.end() || run_->seed != seed ||
        !has_varied_values(settings, point_.settings) ||
        starts_with(bytes_of(stem + ".result"), std::to_string(kExitBadInput)))
      return;
    const StoredSummary stored = read_summary(stem + ".result", true);
    const double distance = distance_between(run_->summary, stored.summary);
    if (distance > distance_) return;
    if (distance < distance_) found_.clear();
    distance_ = distance;
    found_.push_back(
        {std::filesystem::last_write_time(stem + ".result"), stored.release, settings});
  }

  void finish() {
    if (found_.empty()) {
      point_.notes.emplace_back("points/ has no result of it, so only its varied keys are known.");
      return;
    }
    const Found& latest = *std::max_element(found_.begin(), found_.end(),
                                            [](auto& a, auto& b) { return a.written < b.written; });
    if (!std::all_of(found_.begin(), found_.end(), [&](const Found& each) {
          return are_same_settings(each.settings, latest.settings);
        })) {
      point_.notes.emplace_back(
          "several scenarios in points/ gave its results, and these settings are the latest's.");
    }
    point_.release = latest.release;
    point_.settings = latest.settings;
    point_.has_all_settings = true;
  }

 private:
  struct Found {
    std::filesystem::file_time_type written;
    std::string release;
    StoredSettings settings;
  };

  StoredDesign& point_;
  std::vector<StoredDesign::Run>::const_iterator run_;
  double distance_ = kSavedPrecision;
  std::vector<Found> found_;
};

}  // namespace

std::vector<StoredDesign> read_sweep(const std::string& folder) {
  const std::filesystem::path top(folder);
  std::vector<StoredDesign> points = read_points(folder, top / "results.csv");
  std::vector<ScenarioFinder> finders(points.begin(), points.end());
  for (const std::string& name : result_names_in(top / "points")) {
    const std::string stem = top / "points" / name;
    StoredSettings settings = read_settings(stem + ".toml");
    const std::string seed = settings.extract("seed").mapped();
    for (ScenarioFinder& finder : finders) finder.offer(stem, seed, settings);
  }
  for (ScenarioFinder& finder : finders) finder.finish();
  return points;
}

}  // namespace weft
