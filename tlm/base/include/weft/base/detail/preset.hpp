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

/// Registers a preset. Define it as a constant.
struct PresetEntry {
  explicit PresetEntry(const Preset& preset);
};

/// Every preset, in the order of registration.
const std::vector<Preset>& presets();

/// The names of the presets that a selector key chooses between.
std::vector<std::string> preset_names(const std::string& selector_key);

/// The value that one preset gives to a key.
struct PresetDefault {
  std::string selector_key;
  std::string preset_name;
  std::string text;
};

/// The values that all the presets give to one key, in the order of registration.
const std::vector<PresetDefault>& preset_defaults_of(const std::string& key);

}  // namespace weft
