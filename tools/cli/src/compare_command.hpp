#pragma once

#include <string>
#include <vector>

#include "study_commands.hpp"

namespace weft {

/// Prints its results and returns the exit status, or throws InputError.
int compare_command(const std::vector<std::string>& folders, const StudyOptions& options);

}  // namespace weft
