#pragma once

#include <filesystem>
#include <map>
#include <string>

#include <weft/harness/scenario.hpp>

namespace weft {

/// A hash in 16 hexadecimal digits, to name a file.
std::string hash_name(const std::string& text);

/// Hashes everything that decides the result of a run, so that a stored result is never used for a
/// different run. A file's hash is cached until the file is modified.
class Fingerprints {
 public:
  /// The hash of the scenario's `resolved_toml`, the files that it reads, and this program.
  std::string of(const Scenario& scenario, const std::string& resolved_toml);

  /// The same for a scenario file, which may be invalid or missing. The file's exact text counts
  /// too, since error messages give its line numbers.
  std::string of_file(const std::string& scenario_path);

 private:
  struct Digest {
    std::filesystem::file_time_type modified{};
    std::size_t hash = 0;
  };

  std::size_t hash_of_file(const std::string& path);

  std::map<std::string, Digest> digests_;
};

}  // namespace weft
