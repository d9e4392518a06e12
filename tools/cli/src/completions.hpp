// Finds what may come next on a command line, for any shell.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

namespace weft {

/// The ways to finish the word at the cursor.
struct Completions {
  /// For every kind but kWords, the shell lists the candidates from the file system.
  enum class Kind : std::uint8_t { kWords, kFiles, kScenarios, kFolders };

  Kind kind = Kind::kWords;
  /// The start of the word, to which a candidate is appended: "--set=link.protocol=", for example.
  std::string kept{};
  /// The candidates that begin with the rest of the word, each with a description or "". A
  /// candidate that ends in "." or "=" is unfinished, and the shell adds no space after it.
  std::map<std::string, std::string> words{};
};

/// Completes the last of `words`, of which the first is the program's name.
///
/// Commands and options come from `app`. What a value may be follows from its placeholder in
/// `--help`: DIR, FILE, KEY, KEY=..., METRIC, or choices such as "pairs|mesh". Keys and metrics
/// come from their declarations, so a user's program completes those that the user has added.
Completions complete(const CLI::App& app, const std::vector<std::string>& words);

}  // namespace weft
