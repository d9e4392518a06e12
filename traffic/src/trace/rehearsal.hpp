#pragma once

#include "trace_calls.hpp"

namespace weft {

/// Plays a trace with no fabric, each call taking its bytes' time at `rate`, and sorts the
/// exchanges by when they begin.
///
/// The ranks of a communicator must make its calls in one order, which a graph does not give. This
/// order is close to what the fabric will find, and since the trace has once finished in it, it
/// will whatever the timing. Throws InputError, which names a node that waits, if it cannot finish.
void rehearse(const ExecutionTrace& trace, TraceCalls& calls, BitsPerSecond rate);

}  // namespace weft
