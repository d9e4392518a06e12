#pragma once

#include <optional>

#include <weft/base/settings.hpp>

namespace weft {

/// Reads the top-level key `stop`. Both the fault plan and the run need it.
std::optional<Picoseconds> read_stop_time(const Settings& settings);

}  // namespace weft
