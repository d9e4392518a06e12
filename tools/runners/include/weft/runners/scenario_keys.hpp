// Loads a scenario as the command line gives it, and looks up its keys.
#pragma once

#include <string>
#include <vector>

#include <weft/harness/scenario.hpp>

namespace weft {

/// Loads a scenario file, and applies the assignments of --set. Throws InputError.
Scenario load_scenario(const std::string& path, const std::vector<std::string>& assignments);

/// The declaration of a key, which may have the prefix "override.NAME.". Null if there is none.
const Declaration* declaration_of(const std::string& key);

/// The value of a key, whether it was given or is a default. Empty if the key has no effect.
std::string resolved_text(const Settings& settings, const std::string& key);

}  // namespace weft
