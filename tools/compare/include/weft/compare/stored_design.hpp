#pragma once

#include <map>
#include <string>
#include <vector>

#include <weft/base/distribution.hpp>
#include <weft/harness/result_json.hpp>

namespace weft {

/// Values as a scenario file has them, by whole key. They need not be keys that this program knows.
using StoredSettings = std::map<std::string, std::string>;

/// The share by which two figures may differ and be the same. Releases have summed in different
/// ways, and a spreadsheet keeps 15 digits.
constexpr double kRounding = 1e-9;

/// The stored runs of one scenario, each with a seed of its own.
struct StoredDesign {
  struct Run {
    std::string seed;
    RunSummary summary;

    bool passed() const;
  };

  /// A folder, with the values of its varied keys if it is a sweep's.
  std::string name;
  std::vector<std::string> folders{};
  std::string release{};      ///< empty if it is not known
  StoredSettings settings{};  ///< without the seed
  bool has_all_settings = false;
  std::vector<Run> runs{};

  // Of the flows that the metrics count, in all the runs that have a flows.csv.
  Distribution fct_ns{};
  Distribution slowdown{};

  /// What its files lack, in sentences.
  std::vector<std::string> notes{};
};

/// Reads result folders and sweep folders of any release, and none of their scenarios' inputs. Each
/// point of a sweep is a design. Result folders that differ only in their seeds are one, unless
/// that would leave nothing to compare it with. Throws InputError.
std::vector<StoredDesign> read_designs(const std::vector<std::string>& folders);

}  // namespace weft
