#pragma once

#include <optional>
#include <string>

#include "scenario_commands.hpp"

namespace weft {

/// With neither, the subject is the slowest flow, or its job.
struct ExplainOptions {
  std::optional<std::string> flow;
  std::optional<std::string> traffic;
};

int explain_command(const ScenarioOptions& scenario, const ExplainOptions& options);
/// Prints the subject, for the command's second run.
int explain_task(const ScenarioOptions& scenario, const ExplainOptions& options);

}  // namespace weft
