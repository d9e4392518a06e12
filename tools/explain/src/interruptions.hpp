#pragma once

#include <weft/explain/losses.hpp>
#include <weft/journeys/journey.hpp>

namespace weft {

/// Attributes up to `max_ps` of a packet's time on a link to the pre-emptions and replays that
/// interrupted it, on this link or an earlier one. Returns the time that it attributed.
Picoseconds blame_interruptions(const Journey& journey, const PacketStep& wire, Picoseconds max_ps,
                                Losses& losses);

}  // namespace weft
