#pragma once

#include_next <weft/wire/payload.hpp>

namespace weft {

using Cargo = PayloadBlock;
using CargoHold = PayloadPool;

}  // namespace weft
