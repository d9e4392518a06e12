#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

namespace weft {

/// Reads a JSON file, which may have comments. `advice` is appended to the message for bad syntax.
/// Throws ValueError if the file cannot be opened or is too large, and InputError for any other
/// error.
nlohmann::json read_json_file(const std::string& path, const std::string& advice = "");

}  // namespace weft
