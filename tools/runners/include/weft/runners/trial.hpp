#pragma once

#include <functional>
#include <string>
#include <vector>

#include <weft/harness/result_json.hpp>
#include <weft/runners/child_runs.hpp>

namespace weft {

using Texts = std::vector<std::string>;

/// Concatenates two lists.
Texts operator+(Texts first, const Texts& second);

/// "KEY=VALUE" for each key, as `--set` takes them.
using Assignments = Texts;

/// One run of a study.
struct Trial {
  /// A run that printed no summary gets the status "refused", "interrupted" or "died", with the
  /// reason as its failure.
  static Trial from(const ChildRun& run);

  int exit_status = kExitPassed;
  RunSummary summary{};

  bool passed() const { return exit_status == kExitPassed; }
  bool was_refused() const { return summary.status == "refused"; }
  /// False if the run was interrupted or died, so that running it again might give a result.
  bool is_final() const { return summary.status != "interrupted" && summary.status != "died"; }

  /// A metric at full precision, for a CSV file. Empty if it was not measured.
  std::string text_of(const std::string& metric) const;

  /// Why the run did not pass, in one line.
  std::string reason() const;
};

/// Appends the --set options and the scenario's path to a command.
Arguments with_scenario_arguments(Arguments command, const std::string& scenario_path,
                                  const Assignments& assignments);

/// The arguments for `weft run` that print the summary as JSON, and write the result files if a
/// folder is given.
Arguments run_arguments(const std::string& scenario_path, const Assignments& assignments,
                        const std::string& out_folder = "");

/// A study throws this when its Runner's `carry_on` stops it.
struct Interruption {};

/// How a study runs its trials.
struct Runner {
  int jobs = 1;
  /// Is called between runs, with the number that have ended. Returning false stops the study.
  std::function<bool(std::int64_t runs)> carry_on = [](std::int64_t) { return true; };
  std::int64_t runs = 0;

  /// Returns a trial for each list, in order. Throws Interruption, or InputError if a run dies.
  std::vector<Trial> run(const std::vector<Arguments>& argument_lists);

  /// The same, for runs whose files are wanted. Throws InputError too if one cannot write them.
  void run_for_files(const std::vector<Arguments>& argument_lists);
};

}  // namespace weft
