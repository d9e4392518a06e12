#pragma once

#include <functional>
#include <string>
#include <vector>

#include <weft/harness/result_json.hpp>
#include <weft/runners/child_runs.hpp>

namespace weft {

using Texts = std::vector<std::string>;

/// One list after the other.
Texts operator+(Texts first, const Texts& second);

/// "KEY=VALUE" for each key, as `--set` takes them.
using Assignments = Texts;

/// One run of a study.
struct Trial {
  /// A run that gave no summary has the status "refused", "interrupted" or "died", and the reason
  /// as its failure.
  static Trial from(const ChildRun& run);

  int exit_status = kExitPassed;
  RunSummary summary{};

  bool passed() const { return exit_status == kExitPassed; }
  bool was_refused() const { return summary.status == "refused"; }
  /// False if running it again might end otherwise.
  bool is_final() const { return summary.status != "interrupted" && summary.status != "died"; }

  /// A metric in full, for a CSV file; empty if it was not measured.
  std::string text_of(const std::string& metric) const;

  /// Why it did not pass, in one line.
  std::string reason() const;
};

/// A command and its options, and then a scenario with its assignments.
Arguments with_scenario_arguments(Arguments command, const std::string& scenario_path,
                                  const Assignments& assignments);

/// The arguments of a `run` that prints its summary, and writes its files if given a folder.
Arguments run_arguments(const std::string& scenario_path, const Assignments& assignments,
                        const std::string& out_folder = "");

/// Thrown by a study that its Runner has stopped.
struct Interruption {};

/// How a study runs its trials.
struct Runner {
  int jobs = 1;
  /// Asked between runs, with the number that have ended.
  std::function<bool(std::int64_t runs)> carry_on = [](std::int64_t) { return true; };
  std::int64_t runs = 0;

  /// In the order given. Throws Interruption, or InputError if a run dies.
  std::vector<Trial> run(const std::vector<Arguments>& argument_lists);

  /// The same, for runs whose files are wanted. Throws InputError too if one cannot write them.
  void run_for_files(const std::vector<Arguments>& argument_lists);
};

}  // namespace weft
