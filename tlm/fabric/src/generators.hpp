#pragma once

#include <weft/base/settings.hpp>
#include <weft/link/link_config.hpp>

namespace weft {

/// Returns the cable that joins two switches of a generated topology.
Cable uplink_cable(const Settings& settings);

}  // namespace weft
