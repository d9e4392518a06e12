#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <unistd.h>

namespace weft {

/// Calls `write` with the path of a temporary file, and returns what it wrote there. This is needed
/// because Verilator writes only to files. The result is empty if no file can be made.
template <class Write>
std::string bytes_written_by(Write write) {
  std::error_code error;
  std::string path = std::filesystem::temp_directory_path(error) / "weft-XXXXXX";
  const int scratch = error ? -1 : mkstemp(path.data());
  if (scratch < 0) return "";
  close(scratch);
  write(path);
  std::ifstream file(path, std::ios::binary);
  std::string bytes(std::istreambuf_iterator<char>(file), {});
  std::filesystem::remove(path, error);
  return bytes;
}

}  // namespace weft
