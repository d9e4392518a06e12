#pragma once

#include <weft/network/network.hpp>

namespace weft {

/// What the flow level takes, measures, refuses and warns of.
NetworkTraits flow_level_traits();

}  // namespace weft
