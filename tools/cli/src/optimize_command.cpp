#include "optimize_command.hpp"

#include <filesystem>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/harness/output_file.hpp>
#include <weft/optimize/optimization_report.hpp>
#include <weft/runners/result_files.hpp>
#include <weft/runners/temporary_folder.hpp>

#include "study_text.hpp"
#include "terminal.hpp"

namespace weft {
namespace {

void search_in(const std::string& folder, Optimization& study, StoredRuns::Place place) {
  catch_interrupts(hangup_for(place.slurm.has_value()));
  ProgressLine progress;
  std::optional<StoredRuns> runs;
  const auto max_runs = static_cast<std::size_t>(study.search().max_runs());
  place.carry_on = [&] {
    progress.update([&] { return progress_bar(runs->count_done(), max_runs) + " runs at most"; });
    return !was_interrupted();
  };
  if (place.slurm)
    place.slurm->notify = [&](const std::string& message) { progress.print_permanent(message); };
  runs.emplace(folder, place);
  try {
    study.run(*runs);
  } catch (const Interruption&) {
    // The results so far are still written.
  }
  if (const auto resumed = static_cast<std::int64_t>(runs->count_resumed()); resumed > 0)
    progress.print_permanent("resumed, with " + counted(resumed, "run") + " from the folder");
}

/// Searches in a folder, and marks the folder as this search's with search.txt. A new mark is
/// removed again if the search fails on bad input before it finds a design.
void search_in_own(const OutputFolder& folder, Optimization& study,
                   const StoredRuns::Place& place) {
  namespace fs = std::filesystem;
  std::error_code absent;
  if (fs::equivalent(fs::absolute(study.request().scenario_path).parent_path().parent_path(),
                     folder.path_of("front"), absent))
    throw InputError({"--out"}, "the scenario would be replaced", "choose another folder");
  const std::string mark = folder.path_of("search.txt");
  const std::string earlier = bytes_of(mark);
  if (earlier.empty()) {
    write_file(mark, study.identity());
  } else if (earlier != study.identity()) {
    throw InputError(
        {"--out"}, "the folder holds another search, which " + mark + " describes",
        "choose another folder, or remove that file to replace its results and use its runs");
  }
  try {
    search_in(folder.path_of(""), study, place);
  } catch (const InputError&) {
    if (earlier.empty() && study.search().front().empty()) fs::remove(mark, absent);
    throw;
  }
}

void write_optimization(const Optimization& study, const std::string& path) {
  namespace fs = std::filesystem;
  OutputFolder folder(path);
  std::set<fs::path> current;
  for (const std::size_t design : study.search().front()) {
    const std::string name = folder.path_of(scenario_name_of(design));
    write_file(name, study.scenario_of(study.search().tried()[design].design).resolved_toml());
    current.insert(fs::path(name).parent_path().filename());
  }
  folder.add("report.html").write(optimization_page(study));
  folder.add("designs.csv").write(designs_csv(study));
  folder.add("fresh_seeds.csv").write(fresh_seeds_csv(study));
  folder.add("optimize.json").write(optimization_json(study, true));
  folder.commit();
  // Remove the scenarios of an earlier front, which could be mistaken for results of this search.
  std::error_code ignored;
  for (const fs::path& earlier : fs::directory_iterator(folder.path_of("front"), ignored)) {
    const std::string name = earlier.filename();
    if (current.count(name) != 0 || name.find_first_not_of("0123456789") != name.npos) continue;
    fs::remove(earlier / "scenario.toml", ignored);
    fs::remove(earlier, ignored);
  }
}

}  // namespace

int optimize_command(Optimization::Request request, const StudyOptions& options,
                     std::optional<SlurmOptions> slurm) {
  Optimization study(std::move(request));
  if (slurm) check_slurm(*slurm);
  const std::optional<std::string>& out = options.out_folder;
  const StoredRuns::Place place{options.jobs, std::move(slurm)};
  if (out) {
    search_in_own(OutputFolder(*out), study, place);
  } else {
    search_in(TemporaryFolder().path(), study, place);
  }

  const bool has_front = !study.search().front().empty();
  std::string text = text_of(conclusion_of(study)) + text_of(tables_of(study));
  if (out && has_front) {
    const OutputFolder folder(*out);
    text += fmt::format("\nThe plot is in {}, and design N's scenario in {}.\n",
                        folder.path_of("report.html"), folder.path_of("front/N/scenario.toml"));
  }
  const auto write_files = [&] {
    if (out) write_optimization(study, *out);
  };
  print_after(write_files, options.json ? optimization_json(study, out.has_value()) : text);
  return !study.is_finished() ? kExitInterrupted : has_front ? kExitPassed : kExitFailed;
}

}  // namespace weft
