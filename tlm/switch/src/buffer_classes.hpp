#pragma once

#include <weft/base/settings.hpp>
#include <weft/switch/buffer_config.hpp>

namespace weft {

/// The condition under which a threshold key has an effect. Not every policy reads thresholds.
Condition policy_uses_thresholds();

/// Adds the [switch.pool] tables, and the buffer keys of the [switch.class] tables, to a
/// configuration that is otherwise complete. Throws InputError.
void read_pools_and_classes(const Settings& settings, const LinkConfig& link, BufferConfig& config);

}  // namespace weft
