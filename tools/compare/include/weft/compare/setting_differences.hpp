#pragma once

#include <optional>
#include <string>
#include <vector>

#include <weft/compare/stored_design.hpp>

namespace weft {

/// The keys in which designs differ. Values are compared as quantities, and a default counts as if
/// it were written.
struct SettingDifferences {
  struct Row {
    std::string key;
    /// One value for each design. A value is unset where the key has no effect or is not known.
    std::vector<std::optional<std::string>> values;
    /// No design chose this value: each has the default that follows from its preset or other keys.
    bool follows = false;
  };

  explicit SettingDifferences(const std::vector<StoredDesign>& designs);

  /// Presets and choices come first. Rows with `follows` come last.
  std::vector<Row> differing;
  /// Keys that another release lacked, and to which a preset or another key now gives a value. The
  /// scenarios agree on these, but the models may not.
  std::vector<Row> new_defaults;
};

/// The design's seeds as text, such as "1, 2, 3".
std::string seeds_of(const StoredDesign& design);

}  // namespace weft
