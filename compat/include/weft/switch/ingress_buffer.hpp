#pragma once

#include <weft/switch/dynamic_thresholds.hpp>
#include <weft/switch/ledger.hpp>

namespace weft {

using IngressBuffer = Mmu;

}  // namespace weft
