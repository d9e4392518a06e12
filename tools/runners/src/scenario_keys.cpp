#include <weft/base/detail/text.hpp>
#include <weft/runners/scenario_keys.hpp>

namespace weft {

Scenario load_scenario(const std::string& path, const std::vector<std::string>& assignments) {
  Scenario scenario = Scenario::load(path);
  scenario.override_with(assignments);
  return scenario;
}

const Declaration* declaration_of(const std::string& key) {
  const auto dot = starts_with(key, "override.") ? key.find('.', 9) : std::string::npos;
  return find_declaration(dot == std::string::npos ? key : key.substr(dot + 1));
}

std::string resolved_text(const Settings& settings, const std::string& key) {
  for (const Settings::Resolved& entry : settings.resolved()) {
    if (entry.key == key) return entry.text;
  }
  return "";
}

}  // namespace weft
