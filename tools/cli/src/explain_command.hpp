#pragma once

#include <optional>
#include <string>

#include "scenario_commands.hpp"

namespace weft {

/// Chooses what to explain. If neither is set, the subject is the slowest flow, or the job to which
/// that flow belongs.
struct ExplainOptions {
  std::optional<std::string> flow;
  std::optional<std::string> traffic;
};

int explain_command(const ScenarioOptions& scenario, const ExplainOptions& options);
/// The first of the command's two runs, in a child process. It finds the subject and prints it for
/// the second run.
int explain_task(const ScenarioOptions& scenario, const ExplainOptions& options);

}  // namespace weft
