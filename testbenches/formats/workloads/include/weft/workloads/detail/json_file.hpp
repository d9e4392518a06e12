#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

namespace weft {

/// Reads a file of JSON, which may have comments. `advice` ends the remedy for bad syntax. Throws
/// ValueError if the file cannot be opened or is too large, and otherwise InputError.
nlohmann::json read_json_file(const std::string& path, const std::string& advice = "");

}  // namespace weft
