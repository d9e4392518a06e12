#pragma once

#include <weft/network/network.hpp>

namespace weft {

/// Says which keys and metrics the flow level supports, which values it refuses, and what it warns
/// of.
NetworkTraits flow_level_traits();

}  // namespace weft
