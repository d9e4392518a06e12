#include "study_commands.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/calibrate/calibration_report.hpp>
#include <weft/characterize/characterization_report.hpp>
#include <weft/harness/output_file.hpp>
#include <weft/rtl_comparison/rtl_comparison_report.hpp>
#include <weft/sizing/headroom_report.hpp>
#include <weft/sizing/sizing_report.hpp>
#include <weft/sweep/sweep_report.hpp>
#include <weft/zoom/zoom_report.hpp>

#include "study_text.hpp"
#include "summary.hpp"
#include "terminal.hpp"

namespace weft {
namespace {

/// Shows progress while a study works. Returns false if it was interrupted.
bool run_with_progress(int jobs, const std::function<void(Runner&)>& work,
                       const std::function<std::string(std::int64_t runs)>& describe_progress) {
  catch_interrupts();
  ProgressLine progress;
  Runner runner{jobs, [&](std::int64_t runs) {
                  progress.update([&] { return describe_progress(runs); });
                  return !was_interrupted();
                }};
  try {
    work(runner);
  } catch (const Interruption&) {
    return false;
  }
  return true;
}

/// A study's --out folder. It holds report.html, and the result folders of the runs that are the
/// evidence for the answer.
class StudyFolder : public OutputFolder {
 public:
  explicit StudyFolder(const std::string& path) : OutputFolder(path), page(add("report.html")) {}

  /// Removes an earlier study's runs, which could be mistaken for this study's evidence.
  void remove_evidence(const std::vector<std::string>& folders = {"passing", "failing"}) const {
    for (const std::string& folder : folders) {
      std::error_code absent;
      for (const char* name :
           {"/summary.json", "/scenario.toml", "/flows.csv", "/ports.csv", "/report.html", ""})
        std::filesystem::remove(path_of(folder + name), absent);
    }
  }

  /// Throws InputError if an input is one of the files that will be written.
  void refuse_to_replace(const std::string& input_path, const std::string& input,
                         const Texts& names) const {
    for (const std::string& name : names) {
      std::error_code absent;
      if (std::filesystem::equivalent(input_path, path_of(name), absent))
        throw InputError({"--out"}, input + " would be replaced", "choose another folder");
    }
  }

  OutputFile& page;
};

void write_comparison(const RtlComparison& study, StudyFolder& folder) {
  folder.page.write(rtl_comparison_page(study));
  folder.add("compare_rtl.json").write(rtl_comparison_json(study));
  if (const auto& failure = study.failure()) {
    const std::string flows_path = std::filesystem::absolute(folder.path_of("failing_flows.txt"));
    if (failure->flows) folder.add("failing_flows.txt").write(failure->flows->text);
    folder.add("failing.toml").write(failure->toml(flows_path));
  } else {
    folder.add("compare_rtl.csv").write(rtl_comparison_csv(study));
    if (study.has_tried_fit())
      folder.add("fitted.toml").write(study.fitted_scenario().resolved_toml());
  }
  folder.commit();
  for (const char* name : {"compare_rtl.csv", "fitted.toml", "failing.toml", "failing_flows.txt"})
    folder.remove_earlier(name);
}

Sweep prepared_sweep(Sweep::Request request) {
  ProgressLine progress;
  return Sweep(std::move(request), [&](std::size_t done, std::size_t total) {
    progress.update([&] { return progress_bar(done, total) + " runs prepared"; });
  });
}

}  // namespace

int size_command(Sizing::Request request, const StudyOptions& options) {
  Sizing sizing(std::move(request));
  std::optional<StudyFolder> folder;
  if (options.out_folder) folder.emplace(*options.out_folder);
  const auto work = [&](Runner& runner) {
    sizing.search(runner);
    if (!folder) return;
    std::vector<Arguments> evidence;
    std::vector<std::string> stale;
    for (const Step below : {0, 1}) {
      const Trial* trial =
          sizing.lowest_pass() ? sizing.evidence_at(*sizing.lowest_pass() - below) : nullptr;
      const std::string name = below == 0 ? "passing" : "failing";
      if (trial == nullptr || trial->was_refused()) {
        stale.push_back(name);
        continue;
      }
      evidence.push_back(sizing.arguments_for(sizing.worst_case(), *sizing.lowest_pass() - below,
                                              folder->path_of(name)));
    }
    runner.run_for_files(evidence);
    folder->remove_evidence(stale);
  };
  const bool has_finished =
      run_with_progress(options.jobs, work, [](std::int64_t runs) { return counted(runs, "run"); });

  const bool has_cases = sizing.is_finished() && sizing.cases().size() > 1;
  const auto write_files = [&] {
    if (!folder) return;
    if (!has_finished) folder->remove_evidence();
    folder->page.write(sizing_page(sizing));
    folder->add("trials.csv").write(trials_table(sizing).csv());
    folder->add("size.json").write(sizing_json(sizing));
    folder->commit();
  };
  print_after(write_files, options.json ? sizing_json(sizing)
                                        : text_of(conclusion_of(sizing)) +
                                              (has_cases ? text_of(cases_table(sizing)) : ""));
  return !has_finished ? kExitInterrupted : sizing.lowest_pass() ? kExitPassed : kExitFailed;
}

int headroom_command(HeadroomStudy::Request request, const StudyOptions& options) {
  HeadroomStudy study(std::move(request));
  std::optional<StudyFolder> folder;
  if (options.out_folder) {
    folder.emplace(*options.out_folder);
    std::error_code absent;
    if (std::filesystem::equivalent(study.request().table_path,
                                    folder->path_of("pg_profile_lookup.ini"), absent))
      throw InputError({"--out"}, "the new table would replace the one given",
                       "choose another folder");
  }
  const auto work = [&](Runner& runner) {
    study.run(runner);
    if (!folder) return;
    folder->remove_evidence({"replay_passing", "replay_failing"});
    const auto& [bench, vendor, sizing] = study.neediest();
    std::vector<Arguments> evidence{bench.arguments(sizing.passing, folder->path_of("passing")),
                                    bench.arguments(sizing.failing, folder->path_of("failing"))};
    if (study.has_two_buffers()) {
      const HeadroomStudy::Link& replay = HeadroomStudy::neediest_of(study.replay_links());
      evidence.push_back(
          replay.bench.arguments(replay.sizing.passing, folder->path_of("replay_passing")));
      evidence.push_back(
          replay.bench.arguments(replay.sizing.failing, folder->path_of("replay_failing")));
    }
    runner.run_for_files(evidence);
  };
  const bool has_finished = run_with_progress(options.jobs, work, [&](std::int64_t runs) {
    return progress_bar(study.links().size(), study.count_planned()) + " links, " +
           counted(runs, "run");
  });
  if (study.links().empty()) return kExitInterrupted;

  const bool has_list = study.links().size() > 1 || !study.request().table_path.empty();
  const auto write_files = [&] {
    if (!folder) return;
    if (!has_finished)
      folder->remove_evidence({"passing", "failing", "replay_passing", "replay_failing"});
    folder->page.write(headroom_page(study));
    folder->add("headroom.csv").write(headroom_csv(study));
    folder->add("headroom.json").write(headroom_json(study));
    if (study.buffer() == SizedBuffer::kHeadroom)
      folder->add("pg_profile_lookup.ini")
          .write(pg_profiles_text(study.profiles(), study.assumptions()));
    folder->commit();
  };
  print_after(write_files,
              options.json
                  ? headroom_json(study)
                  : text_of(conclusion_of(study)) + text_of(terms_table(study.neediest().sizing)) +
                        text_of(replay_terms_table(study)) +
                        (has_list ? "\n" + links_table(study).aligned() : "") +
                        text_of(slopes_table(study)) + "\n" + paragraphs(study.assumptions()));
  return !has_finished                    ? kExitInterrupted
         : study.count_with("unsafe") > 0 ? kExitFailed
                                          : kExitPassed;
}

int characterize_command(Characterization::Request request, const StudyOptions& options) {
  Characterization study(std::move(request));
  std::optional<StudyFolder> folder;
  if (options.out_folder) folder.emplace(*options.out_folder);
  for (const Finding& warning : study.warnings()) print_message("warning: " + describe(warning));
  const bool has_finished = run_with_progress(
      options.jobs, [&](Runner& runner) { study.run(runner); },
      [&](std::int64_t runs) {
        return progress_bar(static_cast<std::size_t>(runs), study.count_tasks()) + " measurements";
      });
  if (!has_finished) return kExitInterrupted;

  const std::string text = text_of(conclusion_of(study)) + text_of(tables_of(study));
  const auto write_files = [&] {
    if (!folder) return;
    folder->page.write(characterization_page(study));
    folder->add("characterize.json").write(characterization_json(study));
    folder->commit();
  };
  print_after(write_files, options.json ? characterization_json(study) : text);
  return kExitPassed;
}

int compare_rtl_command(RtlComparison::Request request, const StudyOptions& options) {
  RtlComparison study(std::move(request));
  std::optional<StudyFolder> folder;
  if (options.out_folder) {
    folder.emplace(*options.out_folder);
    folder->refuse_to_replace(study.request().scenario_path, "the scenario",
                              {"fitted.toml", "failing.toml"});
  }
  for (const Finding& warning : study.warnings()) print_message("warning: " + describe(warning));
  if (!run_with_progress(
          options.jobs, [&](Runner& runner) { study.run(runner); },
          [](std::int64_t runs) { return counted(runs, "run"); }))
    return kExitInterrupted;

  std::string text = text_of(conclusion_of(study));
  if (study.failure()) {
    text += paragraphs({folder ? "`weft run " + shell_word(folder->path_of("failing.toml")) +
                                     " --out DIR` repeats that run."
                               : "With --out, a scenario that repeats that run is written."});
  }
  if (const Texts lines = fitted_key_lines(study); !lines.empty()) {
    text += "\nFitted keys\n";
    for (const std::string& line : lines) text += "  " + line + "\n";
  }
  const auto write_files = [&] {
    if (folder) write_comparison(study, *folder);
  };
  print_after(write_files,
              options.json ? rtl_comparison_json(study) : text + text_of(tables_of(study)));
  return study.exit_status();
}

int calibrate_command(Calibration::Request request, const StudyOptions& options) {
  Calibration study(std::move(request));
  std::optional<StudyFolder> folder;
  if (options.out_folder) {
    folder.emplace(*options.out_folder);
    folder->refuse_to_replace(study.request().scenario_path, "the scenario", {"fitted.toml"});
    for (const std::string& log : study.request().log_paths)
      folder->refuse_to_replace(log, "a log", {"calibrate.csv"});
  }
  if (!run_with_progress(
          options.jobs, [&](Runner& runner) { study.run(runner); },
          [](std::int64_t runs) { return counted(runs, "run"); }))
    return kExitInterrupted;

  const bool has_fit = !study.request().skips_fit;
  std::string text = text_of(conclusion_of(study)) + text_of(tables_of(study));
  if (const std::string toml = calibrated_keys_toml(study); has_fit && !toml.empty())
    text += "\n# Keys for the scenario\n" + toml;
  const auto write_files = [&] {
    if (!folder) return;
    folder->page.write(calibration_page(study));
    folder->add("calibrate.json").write(calibration_json(study));
    folder->add("calibrate.csv").write(calibration_csv(study));
    if (has_fit)
      folder->add("fitted.toml").write(study.logs().scenario_with(study.keys()).resolved_toml());
    folder->commit();
    folder->remove_earlier("fitted.toml");
  };
  print_after(write_files, options.json ? calibration_json(study) : text);
  return kExitPassed;
}

int zoom_command(Zoom::Request request, const StudyOptions& options) {
  Zoom zoom(request);
  OutputFolder folder(*options.out_folder);
  const std::string path = folder.path_of("scenario.toml");
  if (std::error_code absent; std::filesystem::equivalent(request.scenario_path, path, absent))
    throw InputError({"--out"}, "the scenario would be replaced", "choose another folder");
  OutputFile& scenario = folder.add("scenario.toml");
  Zoom::Outcome outcome;
  const auto describe_progress = [&](std::int64_t runs) {
    return runs == 0 && !request.from ? "finding the worst moment" : "running up to the stretch";
  };
  if (!run_with_progress(
          1, [&](Runner& runner) { outcome = std::move(zoom).run(runner); }, describe_progress))
    return kExitInterrupted;

  for (const auto& [name, text] : outcome.files)
    (name == "scenario.toml" ? scenario : folder.add(name)).write(text);
  folder.commit();
  std::string text = text_of(Conclusion{"Wrote " + path, describe(request, outcome)}) + "\nTry\n";
  for (const std::string& command : next_commands(outcome, path)) text += "  " + command + "\n";
  print(options.json ? zoom_json(outcome, path) : text);
  return kExitPassed;
}

int sweep_command(Sweep::Request request, int jobs, std::optional<SlurmOptions> slurm) {
  Sweep sweep = prepared_sweep(std::move(request));
  const std::size_t total = sweep.runs().size();
  if (sweep.count_resumed() > 0)
    print_message(fmt::format("resuming, with {} of {} runs done", sweep.count_resumed(), total));
  catch_interrupts(hangup_for(slurm.has_value()));
  {
    ProgressLine progress;
    const auto carry_on = [&] {
      progress.update([&] { return progress_bar(sweep.count_done(), total) + " runs"; });
      return !was_interrupted();
    };
    if (slurm) {
      slurm->notify = [&](const std::string& message) { progress.print_permanent(message); };
      run_on_slurm(sweep, *slurm, carry_on);
    } else {
      sweep.run(jobs, carry_on);
    }
  }
  if (sweep.exit_status() == kExitBadInput)
    throw InputError({sweep.request().scenario_path}, sweep.runs().front().outcome->failure,
                     "no point can run");

  for (const Finding& finding : warnings_of(sweep)) {
    if (is_warning(finding)) print_message("warning: " + describe(finding));
  }
  OutputFolder folder(sweep.request().folder);
  folder.add("report.html").write(sweep_page(sweep));
  write_estimates(sweep, folder.add("summary.csv"));
  write_results(sweep, folder.add("results.csv"));
  folder.commit();
  print(fmt::format("{}: {}\n", folder.path_of("results.csv"), headline_of(sweep)) +
        paragraphs(caveats_of(sweep)) + text_of(overview_table(sweep, 3)) +
        text_of(failures_table(sweep)));
  return sweep.exit_status();
}

}  // namespace weft
