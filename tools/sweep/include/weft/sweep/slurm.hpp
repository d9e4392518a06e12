#pragma once

#include <weft/runners/slurm_array.hpp>
#include <weft/sweep/sweep.hpp>

namespace weft {

/// Describes, for Slurm, the work of running the named scenarios of a folder's PointStore.
SlurmWork points_work(const std::string& folder, std::function<Texts()> names_left,
                      std::function<void()> gather);

/// Runs what is left of a sweep, as `run_job_arrays` describes. Throws InputError.
void run_on_slurm(Sweep& sweep, const SlurmOptions& options, const Sweep::CarryOn& carry_on);

/// Does one task of such an array: `weft sweep-task`. Throws InputError.
void run_sweep_task(const SlurmTask& task);

}  // namespace weft
