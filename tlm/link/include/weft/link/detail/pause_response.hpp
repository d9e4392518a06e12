#pragma once

#include <weft/base/units.hpp>

namespace weft {

/// SONiC has no figure for a faster link.
constexpr BitsPerSecond kFastestSonicRate = 800 * kGbps;

/// The time that SONiC's headroom formula allows a peer to obey a pause. For a rate that SONiC does
/// not list, this errs on the safe side and uses the quanta of the next higher rate. Above the
/// highest listed rate, it uses the time of that rate.
Picoseconds sonic_pause_response_ps(BitsPerSecond rate);

}  // namespace weft
