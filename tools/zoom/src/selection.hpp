#pragma once

#include <weft/network/stretch.hpp>

namespace weft {

/// Leaves only what may go through a switch, and what may share a link with that. An aggregation
/// tree is kept or left out whole.
void keep_around(NodeId device, Stretch& stretch);

}  // namespace weft
