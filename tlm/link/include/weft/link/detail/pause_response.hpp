#pragma once

#include <weft/link/link_config.hpp>

namespace weft {

/// SONiC has no figure for a faster link.
constexpr BitsPerSecond kFastestSonicRate = 800 * kGbps;

/// The time that SONiC's headroom formula allows a peer to obey a pause. For a rate that SONiC does
/// not list, this errs on the safe side and uses the quanta of the next higher rate. Above the
/// highest listed rate, it uses the time of that rate.
Picoseconds sonic_pause_response_ps(BitsPerSecond rate);

/// Returns a copy of `end` whose pause response is SONiC's at this rate, plus the latency of the
/// end's own flow control.
inline LinkEnd with_sonic_pause_response(LinkEnd end, BitsPerSecond rate) {
  end.pause_response_ps = sonic_pause_response_ps(rate) + end.flow_control.latency_ps;
  return end;
}

}  // namespace weft
