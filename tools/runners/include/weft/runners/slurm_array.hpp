#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include <weft/runners/trial.hpp>

namespace weft {

struct SlurmOptions {
  Arguments sbatch_options{};
  /// The maximum number of tasks in an array. The cluster's own limit also applies.
  std::optional<int> array_size{};
  /// Is called with a message for the user when a job is submitted or waited for, or leaves runs
  /// unfinished.
  std::function<void(const std::string&)> notify = [](const std::string&) {};
};

/// Throws InputError if an option is bad, or if no Slurm that accepts job arrays is available. A
/// command calls this before it spends time preparing many runs.
void check_slurm(const SlurmOptions& options);

/// A set of runs for Slurm's tasks to do. The tasks leave their results in a shared folder.
struct SlurmWork {
  /// The folder for the job script, the lists of runs, the logs and the number of the current job.
  std::string folder;
  /// The arguments that make this program run a SlurmTask. The task's three members are appended to
  /// them.
  Arguments task_command;
  /// Returns a line that describes each run that has no result yet. A line must not be empty.
  std::function<Texts()> runs_left;
  /// Looks for new results.
  std::function<void()> gather;
};

/// For each run that is left without a result, by its line: the end of its last task's log.
using LostRuns = std::map<std::string, std::string>;

/// Runs the remaining work as a job array, and waits for it. Each task takes an equal share of the
/// runs. Runs that a task leaves unfinished are submitted once more. If an earlier call was killed,
/// this call first waits for that call's job. If `carry_on` returns false, this cancels the job and
/// returns nothing. Throws InputError.
std::optional<LostRuns> run_job_arrays(const SlurmWork& work, const SlurmOptions& options,
                                       const std::function<bool()>& carry_on);

/// One task of an array.
struct SlurmTask {
  std::string list_path;  ///< in the work's folder
  int number = 0;
  int count = 1;

  /// The lines of this task's runs: every `count`th line of the list. Throws InputError.
  Texts share() const;
};

}  // namespace weft
