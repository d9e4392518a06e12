#pragma once

#include <optional>

#include <weft/base/settings.hpp>

namespace weft {

/// The value of the top-level key `stop`, which both faults and runs follow.
std::optional<Picoseconds> read_stop_time(const Settings& settings);

}  // namespace weft
