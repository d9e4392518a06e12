#pragma once

#include_next <weft/wire/packet.hpp>

namespace weft {

constexpr int kMostPorts = kMaxPorts;

}  // namespace weft
