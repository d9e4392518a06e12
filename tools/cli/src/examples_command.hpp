#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// The name of a shipped scenario is its path without ".toml".
std::vector<std::string> shipped_scenario_names();

/// The comment on the scenario's first line, which says what the scenario shows.
std::string_view shipped_scenario_description(const std::string& name);

/// Lists the shipped scenarios, or prints the named one. With a folder, it copies the named one or
/// all of them there instead. Returns the exit status, or throws InputError.
int examples_command(const std::optional<std::string>& name,
                     const std::optional<std::string>& out_folder);

}  // namespace weft
