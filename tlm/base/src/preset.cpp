#include <unordered_map>

#include <weft/base/detail/preset.hpp>

namespace weft {
namespace {

struct PresetCatalogue {
  std::vector<Preset> presets;
  /// An index, because every look-up of a key that is not given searches the presets.
  std::unordered_map<std::string, std::vector<PresetDefault>> defaults_by_key;
};

PresetCatalogue& preset_catalogue() {
  static PresetCatalogue all;
  return all;
}

}  // namespace

PresetEntry::PresetEntry(const Preset& preset) {
  PresetCatalogue& all = preset_catalogue();
  all.presets.push_back(preset);
  for (const PresetValue& value : preset.values)
    all.defaults_by_key[value.key].push_back({preset.selector_key, preset.name, value.text});
}

const std::vector<Preset>& presets() { return preset_catalogue().presets; }

std::vector<std::string> preset_names(const std::string& selector_key) {
  std::vector<std::string> names;
  for (const Preset& preset : presets()) {
    if (preset.selector_key == selector_key) names.push_back(preset.name);
  }
  return names;
}

const std::vector<PresetDefault>& preset_defaults_of(const std::string& key) {
  static const std::vector<PresetDefault> kNoDefaults;
  const auto& by_key = preset_catalogue().defaults_by_key;
  const auto entry = by_key.find(key);
  return entry == by_key.end() ? kNoDefaults : entry->second;
}

}  // namespace weft
