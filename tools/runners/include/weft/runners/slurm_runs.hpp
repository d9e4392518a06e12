#pragma once

#include <functional>
#include <string>
#include <vector>

#include <weft/runners/slurm_array.hpp>

namespace weft {

/// Does what `run_children` does, but as Slurm job arrays. Each list must come from
/// `run_arguments`, and runs in the current working directory. A run that Slurm twice fails to
/// finish is reported as kLost.
///
/// The tasks leave their results in a folder within `parent_folder`, which is removed once every
/// run has a result. Until then, another call with the same lists resumes the job. That call reuses
/// the results whose scenario, input files and program have not changed. Throws InputError.
void run_children_on_slurm(const std::vector<Arguments>& argument_lists,
                           const std::string& parent_folder, const SlurmOptions& options,
                           const ReportRun& report, const std::function<bool()>& carry_on);

/// Does one task of such an array: `weft runs-task`. Throws InputError.
void run_children_task(const SlurmTask& task, const std::string& working_directory);

}  // namespace weft
