#pragma once

#include <weft/link/descriptor.hpp>

namespace weft {

using HeldPacket = Descriptor;

}  // namespace weft
