#pragma once

#include <optional>

#include <weft/sweep/sweep.hpp>

namespace weft {

struct SlurmOptions {
  Arguments sbatch_options{};
  /// The most tasks in an array, if fewer than the cluster allows.
  std::optional<int> array_size{};
  /// Gets a line for each job that is submitted or waited for.
  std::function<void(const std::string&)> tell = [](const std::string&) {};
};

/// Runs what is left of a sweep as a job array, and waits for it. Each task takes an equal share of
/// the runs. Runs that a task leaves unfinished are submitted once more. If an earlier call was
/// killed, its job is waited for first. Stopping cancels the job. Throws InputError.
void run_on_slurm(Sweep& sweep, const SlurmOptions& options, const Sweep::CarryOn& carry_on);

/// One task of the array, which takes every `count`th run of a list that `run_on_slurm` wrote.
struct SlurmTask {
  std::string list_path;
  int number = 0;
  int count = 1;

  /// Throws InputError.
  void run() const;
};

}  // namespace weft
