#include <algorithm>
#include <cmath>
#include <filesystem>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/compare/stored_design.hpp>

#include "csv_reader.hpp"
#include "stored_files.hpp"
#include "stored_sweep.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

double warmup_ns_of(const StoredDesign& design, const fs::path& folder) {
  const auto warmup = design.settings.find("warmup");
  try {
    return warmup == design.settings.end() ? 0 : in_ns(parse_duration(warmup->second));
  } catch (const ValueError& error) {
    throw error.at({folder / "scenario.toml"}, "warmup");
  }
}

/// Adds a run's flows to its design's distributions. Adds a note if flows.csv does not have as many
/// completed flows as the summary.
void read_flows(const fs::path& folder, const RunSummary& summary, StoredDesign& design) {
  const std::string path = folder / "flows.csv";
  if (!fs::exists(path)) return;
  CsvReader csv(path, {"start_ns", "fct_ns", "slowdown"});
  const std::size_t start = csv.column("start_ns");
  const std::size_t fct = csv.column("fct_ns");
  const std::size_t slowdown = csv.column("slowdown");
  const auto sample = [&](std::size_t column) {
    const double value = csv.number(column);
    if (value < 0 || value > in_ns(kLatestTime))
      csv.refuse(csv.headings()[column] + " is out of range", kRestoreRemedy);
    return value;
  };
  const double warmup_ns = warmup_ns_of(design, folder);
  std::int64_t completed = 0;
  while (csv.next()) {
    const bool has_completed = !csv.text(fct).empty();
    completed += has_completed ? 1 : 0;
    if (!has_completed || sample(start) < warmup_ns) continue;
    design.fct_ns.add(sample(fct));
    design.slowdown.add(sample(slowdown));
  }
  const auto counted_there = summary.metrics.find("flows.completed");
  if (counted_there != summary.metrics.end() && std::llround(counted_there->second) != completed) {
    design.notes.push_back(fmt::format("{} has {}, but the run had {}.", path,
                                       counted(completed, "completed flow"),
                                       with_commas(std::llround(counted_there->second))));
  }
}

/// Reads a result folder, except for its flows.
StoredDesign read_result(const std::string& folder) {
  StoredSummary stored = read_summary(fs::path(folder) / "summary.json");
  StoredDesign design{folder, {folder}, stored.release};
  design.runs.push_back({"", std::move(stored.summary)});
  const std::string scenario = fs::path(folder) / "scenario.toml";
  design.has_all_settings = fs::exists(scenario);
  if (design.has_all_settings) {
    design.settings = read_settings(scenario);
    design.runs.front().seed = design.settings.extract("seed").mapped();
  } else {
    design.notes.emplace_back("it has no scenario.toml, so its settings are not known.");
  }
  return design;
}

bool is_sweep(const std::string& folder) {
  if (!fs::is_directory(folder)) {
    throw InputError({folder},
                     fs::exists(folder) ? "this is not a folder" : "there is no such folder",
                     "name one that `weft run --out` or `weft sweep --out` wrote");
  }
  const bool has_run = fs::exists(fs::path(folder) / "summary.json");
  if (has_run != fs::exists(fs::path(folder) / "results.csv")) return !has_run;
  if (has_run) {
    throw InputError({folder}, "it has both a run's summary.json and a sweep's results.csv",
                     "remove the one that is not meant");
  }
  throw InputError({folder}, "this is no result folder: it has no summary.json or results.csv",
                   fs::exists(fs::path(folder) / "passing/summary.json")
                       ? "name its folders passing and failing"
                       : "name one that `weft run --out` or `weft sweep --out` wrote");
}

/// True if the result is a run of the design with a new seed. A repeated seed is not a new sample:
/// it is either the same run, or a run of another program or with other input files.
bool is_another_seed(const StoredDesign& result, const StoredDesign& design) {
  return result.has_all_settings && design.has_all_settings && result.release == design.release &&
         std::none_of(
             design.runs.begin(), design.runs.end(),
             [&](const StoredDesign::Run& run) { return run.seed == result.runs[0].seed; }) &&
         are_same_settings(result.settings, design.settings);
}

std::vector<StoredDesign> read_without_flows(const std::vector<std::string>& folders,
                                             bool joins_seeds) {
  std::vector<StoredDesign> designs;
  std::vector<std::size_t> joinable;
  for (const std::string& folder : folders) {
    if (is_sweep(folder)) {
      for (StoredDesign& point : read_sweep(folder)) designs.push_back(std::move(point));
    } else {
      StoredDesign result = read_result(folder);
      const auto same = std::find_if(joinable.begin(), joinable.end(), [&](std::size_t place) {
        return is_another_seed(result, designs[place]);
      });
      if (same != joinable.end()) {
        designs[*same].folders.push_back(folder);
        designs[*same].runs.push_back(std::move(result.runs.front()));
        continue;
      }
      if (joins_seeds) joinable.push_back(designs.size());
      designs.push_back(std::move(result));
    }
    kDesignLimit.check(static_cast<std::int64_t>(designs.size()), {folder});
  }
  return designs;
}

}  // namespace

bool StoredDesign::Run::passed() const {
  return summary.failures.empty() && summary.status != "interrupted" && !summary.metrics.empty();
}

std::vector<StoredDesign> read_designs(const std::vector<std::string>& folders) {
  std::vector<StoredDesign> designs = read_without_flows(folders, true);
  if (designs.size() == 1 && folders.size() > 1) designs = read_without_flows(folders, false);
  if (designs.size() < 2) {
    throw InputError({folders.empty() ? "" : folders.front()},
                     "there is nothing to compare it with",
                     "name another result folder, or a sweep of several points");
  }
  for (StoredDesign& design : designs) {
    if (is_sweep(design.folders.front())) continue;
    for (std::size_t i = 0; i < design.runs.size(); ++i)
      read_flows(design.folders[i], design.runs[i].summary, design);
  }
  return designs;
}

}  // namespace weft
