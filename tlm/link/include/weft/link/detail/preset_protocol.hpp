#pragma once

#include <string>

#include <weft/base/detail/preset.hpp>

namespace weft {

class Settings;

/// The preset that a selector key has chosen. Throws InputError if the preset's device does not
/// support the fabric's protocol. A product that names no protocol supports InfiniBand and
/// Ethernet.
const Preset& device_preset(const Settings& settings, const std::string& selector_key);

}  // namespace weft
