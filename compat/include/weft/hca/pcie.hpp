#pragma once

#include_next <weft/hca/pcie.hpp>

namespace weft {

using SlowSpell = SlowdownInterval;

}  // namespace weft
