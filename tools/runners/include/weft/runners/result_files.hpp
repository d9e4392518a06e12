#pragma once

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <string>

namespace weft {

/// A file as it is, text or not. Empty if it cannot be read.
inline std::string bytes_of(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

/// NAME for each NAME.result. On a shared file system, one listing costs less than a look for each.
inline std::set<std::string> result_names_in(const std::string& folder) {
  std::set<std::string> names;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
    if (entry.path().extension() == ".result") names.insert(entry.path().stem());
  }
  return names;
}

}  // namespace weft
