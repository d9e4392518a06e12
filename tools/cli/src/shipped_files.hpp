#pragma once

#include <map>
#include <string>
#include <string_view>

namespace weft {

/// The files of testbenches/scenarios, which the build embeds, by their paths in that folder.
const std::map<std::string, std::string_view>& shipped_files();

}  // namespace weft
