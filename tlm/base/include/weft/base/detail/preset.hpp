#pragma once

#include <string>
#include <vector>

namespace weft {

struct PresetValue {
  std::string key;
  std::string text;
  /// Where the value is published. Empty if it is assumed.
  std::string source{};
  /// True if the source does not give the value, and the value was fitted to the source's figures.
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

/// Registers a preset. Define it as a constant.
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
