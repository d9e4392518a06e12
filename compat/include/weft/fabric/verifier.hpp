#pragma once

#include <weft/network/checked_memory.hpp>

namespace weft {

using Verifier = CheckedMemory;

}  // namespace weft
