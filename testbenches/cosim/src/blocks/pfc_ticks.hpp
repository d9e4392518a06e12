#pragma once

#include <weft/link/link_config.hpp>
#include <weft/pins/design.hpp>

namespace weft {

/// The unit in which a PFC design's timers count.
enum class PfcTick : std::uint8_t {
  kPicosecond,  ///< `elapsed_i` gives the picoseconds that pass at each edge
  kCycle,
};

/// Finds the unit by testing a spare instance, because a design may have `elapsed_i` and ignore it.
/// Throws ValueError if the design counts cycles but allows idle cycles to be skipped.
PfcTick find_pfc_tick(const Design& design, const LinkConfig& link, std::uint64_t quantum);

}  // namespace weft
