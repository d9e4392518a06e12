#pragma once

#include <optional>

#include <weft/optimize/optimization.hpp>

#include "study_commands.hpp"

namespace weft {

/// Prints its results and returns the exit status, or throws InputError.
int optimize_command(Optimization::Request request, const StudyOptions& options,
                     std::optional<SlurmOptions> slurm);

}  // namespace weft
