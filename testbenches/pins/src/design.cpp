#include <weft/pins/design.hpp>

namespace weft {
namespace {

std::map<std::string, Design>& designs() {
  static std::map<std::string, Design> by_name;
  return by_name;
}

}  // namespace

bool& Instance::is_muted() {
  static bool muted = false;
  return muted;
}

const Pin* Instance::find_pin(const std::string& name) {
  for (const Pin& pin : pins()) {
    if (pin.name() == name) return &pin;
  }
  return nullptr;
}

Design::Entry::Entry(Design design) {
  // A user's design replaces a shipped design of the same name, whichever registers first.
  const auto [entry, is_new] = designs().try_emplace(design.name);
  if (is_new || !design.is_shipped) entry->second = std::move(design);
}

const std::map<std::string, Design>& Design::all() { return designs(); }

std::optional<std::int64_t> Design::find_parameter(const std::string& own_name) const {
  for (const auto& [parameter, value] : parameters) {
    if (parameter == own_name) return value;
  }
  return std::nullopt;
}

}  // namespace weft
