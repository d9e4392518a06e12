#pragma once

// Turns a scenario into the configuration inputs and the routes of the RTL InfiniBand switch.

#include "transactor.hpp"

namespace weft {

/// Drives the RTL's configuration inputs from the scenario. Throws ValueError if a value does not
/// fit.
void configure_switch(const Placement& placement);

/// Returns, for each host, a mask of the ports by which the RTL may send to it.
std::vector<std::uint64_t> routes_of(const Placement& placement);

}  // namespace weft
