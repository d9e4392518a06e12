#include "stored_sweep.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/runners/caveats.hpp>
#include <weft/runners/result_files.hpp>
#include <weft/runners/scenario_keys.hpp>

#include "csv_reader.hpp"
#include "stored_files.hpp"

namespace weft {
namespace {

/// Reads results.csv. Its columns are the varied keys, the seed, the status, the metrics, and then
/// the bottleneck. A key and a metric may have the same name, so only their positions distinguish
/// them.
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

/// True if a stored scenario has a point's varied values. A key that is not stored had no effect,
/// and matches any value.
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

bool have_same_metrics(const RunSummary& one, const RunSummary& other) {
  return std::equal(one.metrics.begin(), one.metrics.end(), other.metrics.begin(),
                    other.metrics.end(), [](const auto& a, const auto& b) {
                      return a.first == b.first &&
                             std::abs(a.second - b.second) <= kRounding * std::abs(b.second);
                    });
}

const StoredDesign::Run* first_measured(const StoredDesign& point) {
  for (const StoredDesign::Run& run : point.runs) {
    if (!run.summary.metrics.empty()) return &run;
  }
  return nullptr;
}

/// A run that is stored in the sweep's folder points/.
struct PointFile {
  StoredSettings settings;
  StoredSummary stored;
};

/// Gives a point the settings of the stored runs that match it. If those runs have different
/// settings, the point gets a note instead of a guess.
void adopt(StoredDesign& point, const std::vector<PointFile>& matches) {
  if (first_measured(point) == nullptr) return;
  const bool is_certain =
      !matches.empty() && std::all_of(matches.begin(), matches.end(), [&](const PointFile& each) {
        return each.stored.release == matches[0].stored.release &&
               are_same_settings(each.settings, matches[0].settings);
      });
  if (!is_certain) {
    point.notes.push_back(fmt::format(
        "{} in points/ gave its results, so only its varied keys are known, and not how rough its "
        "costs are.",
        matches.empty() ? "no scenario" : "more than one scenario"));
    return;
  }
  point.release = matches[0].stored.release;
  point.settings = matches[0].settings;
  point.has_all_settings = true;
  for (const Finding& finding : matches[0].stored.summary.findings) {
    if (!is_of_hardware(finding)) continue;
    for (StoredDesign::Run& run : point.runs) run.summary.findings.push_back(finding);
  }
}

}  // namespace

/// results.csv does not name the files in points/, and that folder also keeps the runs of earlier
/// sweeps. So a point is matched to its file by the seed, the varied values and all the metrics of
/// its first run that has metrics.
std::vector<StoredDesign> read_sweep(const std::string& folder) {
  const std::filesystem::path top(folder);
  std::vector<StoredDesign> points = read_points(folder, top / "results.csv");
  std::vector<std::vector<PointFile>> matches(points.size());
  for (const std::string& name : result_names_in(top / "points")) {
    const std::string stem = top / "points" / name;
    if (starts_with(bytes_of(stem + ".result"), std::to_string(kExitBadInput))) continue;
    StoredSettings settings = read_settings(stem + ".toml");
    const std::string seed = settings.extract("seed").mapped();
    for (std::size_t i = 0; i < points.size(); ++i) {
      const StoredDesign::Run* run = first_measured(points[i]);
      if (run == nullptr || run->seed != seed || !has_varied_values(settings, points[i].settings))
        continue;
      StoredSummary stored = read_summary(stem + ".result", true);
      if (have_same_metrics(run->summary, stored.summary))
        matches[i].push_back({settings, std::move(stored)});
    }
  }
  for (std::size_t i = 0; i < points.size(); ++i) adopt(points[i], matches[i]);
  return points;
}

}  // namespace weft
