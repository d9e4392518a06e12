#pragma once

#include <weft/network/stretch.hpp>

namespace weft {

/// Keeps only the messages that may cross a switch, and those that may share a link with them. An
/// aggregation tree is kept or left out as a whole.
void keep_around(NodeId device, Stretch& stretch);

}  // namespace weft
