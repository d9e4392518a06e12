#pragma once

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <string>

namespace weft {

/// A file's bytes, without any conversion. Empty if the file cannot be read.
inline std::string bytes_of(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

/// The NAME of each NAME.result in a folder. On a shared file system, one listing is cheaper than a
/// lookup for each name.
inline std::set<std::string> result_names_in(const std::string& folder) {
  std::set<std::string> names;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
    if (entry.path().extension() == ".result") names.insert(entry.path().stem());
  }
  return names;
}

}  // namespace weft
