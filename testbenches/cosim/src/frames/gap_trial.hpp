#pragma once

#include <weft/sim/scheduler.hpp>

#include "frame_unit.hpp"

namespace weft {

/// True if a design leaves gaps in the frames on its AXI-Stream output, so that they fall behind
/// the link. A frame that has started on a link cannot wait for its bytes, so this must be known
/// before the run. The test gives a few full frames at `rate` to a spare instance of a link or
/// switch design.
bool leaves_gaps(const FrameUnit& unit, const Framing& framing, BitsPerSecond rate,
                 const Scheduler& scheduler);

}  // namespace weft
