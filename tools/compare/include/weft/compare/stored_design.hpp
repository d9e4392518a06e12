#pragma once

#include <map>
#include <string>
#include <vector>

#include <weft/base/distribution.hpp>
#include <weft/harness/result_json.hpp>

namespace weft {

/// Values as a scenario file has them, by whole key. They need not be keys that this program knows.
using StoredSettings = std::map<std::string, std::string>;

/// Two figures count as equal if they differ by less than this share. Releases sum in different
/// orders, and a spreadsheet keeps only 15 digits.
constexpr double kRounding = 1e-9;

/// The stored runs of one scenario, each with a seed of its own.
struct StoredDesign {
  struct Run {
    std::string seed;
    RunSummary summary;

    bool passed() const;
  };

  /// The folder's name. For a point of a sweep, the values of the varied keys follow it.
  std::string name;
  std::vector<std::string> folders{};
  std::string release{};      ///< empty if it is not known
  StoredSettings settings{};  ///< without the seed
  bool has_all_settings = false;
  std::vector<Run> runs{};

  // These cover the flows that the metrics count, in all the runs that have a flows.csv.
  Distribution fct_ns{};
  Distribution slowdown{};

  /// Sentences on what is missing from the design's files.
  std::vector<std::string> notes{};
};

/// Reads result folders and sweep folders from any release. The scenarios' input files are not
/// read. Each point of a sweep is a design. Result folders that differ only in their seeds are
/// merged into one design, unless only one design would then be left. Throws InputError.
std::vector<StoredDesign> read_designs(const std::vector<std::string>& folders);

}  // namespace weft
