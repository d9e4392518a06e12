#pragma once

#include <weft/base/units.hpp>

namespace weft {

/// SONiC has no figure for a faster link.
constexpr BitsPerSecond kFastestSonicRate = 800 * kGbps;

/// The time that SONiC's headroom formula allows a peer to obey a pause. A rate that it does not
/// list errs on the safe side: it takes the quanta of the next higher rate, or beyond the highest,
/// the time of that one.
Picoseconds sonic_pause_response_ps(BitsPerSecond rate);

}  // namespace weft
