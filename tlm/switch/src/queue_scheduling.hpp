#pragma once

#include <weft/base/settings.hpp>
#include <weft/link/qos_config.hpp>
#include <weft/switch/by_port.hpp>

namespace weft {

/// The levels, weights and rates that classes give a switch's output queues, in place of the
/// link's. Throws InputError.
ByPort<QosConfig> read_queue_scheduling(const Settings& settings, const QosConfig& of_link);

}  // namespace weft
