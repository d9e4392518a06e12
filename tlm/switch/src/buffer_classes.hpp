#pragma once

#include <weft/base/settings.hpp>
#include <weft/switch/buffer_config.hpp>

namespace weft {

/// For a key of a threshold, which not every buffer policy reads.
Condition policy_uses_thresholds();

/// Adds the [switch.pool] tables, and the buffer's keys of the [switch.class] tables, to a
/// configuration that has all else. Throws InputError.
void read_pools_and_classes(const Settings& settings, const LinkConfig& link, BufferConfig& config);

}  // namespace weft
