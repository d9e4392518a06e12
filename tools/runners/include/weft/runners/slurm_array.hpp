#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include <weft/runners/trial.hpp>

namespace weft {

struct SlurmOptions {
  Arguments sbatch_options{};
  /// The most tasks in an array, if fewer than the cluster allows.
  std::optional<int> array_size{};
  /// Gets a line for each job that is submitted or waited for, or that leaves runs unfinished.
  std::function<void(const std::string&)> tell = [](const std::string&) {};
};

/// Throws InputError if an option is bad, or there is no Slurm that takes job arrays. It lets a
/// command say so before it prepares many runs.
void check_slurm(const SlurmOptions& options);

/// Runs that tasks on other machines do, and whose results they leave in a shared folder.
struct SlurmWork {
  /// For the job script, the lists of runs, the logs and the number of the job that is under way.
  std::string folder;
  /// The arguments with which this program does a SlurmTask. That task's three members follow them.
  Arguments task_command;
  /// A line, not empty, for each run that has no result yet.
  std::function<Texts()> runs_left;
  /// Looks for new results.
  std::function<void()> gather;
};

/// For each run that is left without a result, by its line: what its last task's log says.
using LostRuns = std::map<std::string, std::string>;

/// Runs what is left of the work as a job array, and waits for it. Each task takes an equal share
/// of the runs. Runs that a task leaves unfinished are submitted once more. If an earlier call was
/// killed, its job is waited for first. Once `carry_on` returns false, it cancels the job and
/// returns nothing. Throws InputError.
std::optional<LostRuns> run_job_arrays(const SlurmWork& work, const SlurmOptions& options,
                                       const std::function<bool()>& carry_on);

/// One task of an array.
struct SlurmTask {
  std::string list_path;  ///< in the work's folder
  int number = 0;
  int count = 1;

  /// The lines of its runs: every `count`th of the list. Throws InputError.
  Texts share() const;
};

}  // namespace weft
