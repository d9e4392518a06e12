#pragma once

#include <string>
#include <vector>

#include <weft/compare/metric_changes.hpp>
#include <weft/compare/setting_differences.hpp>
#include <weft/compare/stored_design.hpp>

namespace weft {

/// Stored results side by side: `weft compare`.
struct Comparison {
  /// Throws InputError.
  explicit Comparison(const std::vector<std::string>& folders)
      : designs(read_designs(folders)), settings(designs) {
    for (std::size_t i = 1; i < designs.size(); ++i) changes.emplace_back(designs[0], designs[i]);
  }

  bool is_pair() const { return designs.size() == 2; }

  /// There are at least two designs.
  std::vector<StoredDesign> designs;
  SettingDifferences settings;
  /// From the first design to each of the others.
  std::vector<MetricChanges> changes;
};

}  // namespace weft
