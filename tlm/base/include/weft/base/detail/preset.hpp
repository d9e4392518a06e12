#pragma once

#include <string>
#include <vector>

namespace weft {

struct PresetValue {
  std::string key;
  std::string text;
  /// Where the value is published. Empty if it is assumed.
  std::string source{};
  /// The source does not give it, but has figures that it was chosen to meet.
  bool is_fitted = false;
};

/// Values that a selector key, such as `switch.preset`, puts in place of the defaults.
struct Preset {
  std::string selector_key;
  std::string name;
  std::string description;
  std::vector<PresetValue> values;
  bool is_product = false;
  /// Set if the device speaks only one protocol.
  std::string protocol{};
};

/// Every preset, in the order of registration.
inline std::vector<Preset>& presets() {
  static std::vector<Preset> all;
  return all;
}

/// As a constant, adds a preset.
struct PresetEntry {
  explicit PresetEntry(const Preset& preset) { presets().push_back(preset); }
};

inline std::vector<std::string> preset_names(const std::string& selector_key) {
  std::vector<std::string> names;
  for (const Preset& preset : presets()) {
    if (preset.selector_key == selector_key) names.push_back(preset.name);
  }
  return names;
}

}  // namespace weft
