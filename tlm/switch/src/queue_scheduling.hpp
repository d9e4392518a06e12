#pragma once

#include <weft/base/settings.hpp>
#include <weft/link/qos_config.hpp>
#include <weft/switch/by_port.hpp>

namespace weft {

/// Reads the levels, weights and rates that the [switch.class] tables give a switch's output
/// queues. They override those of the link. Throws InputError.
ByPort<QosConfig> read_queue_scheduling(const Settings& settings, const QosConfig& of_link);

}  // namespace weft
