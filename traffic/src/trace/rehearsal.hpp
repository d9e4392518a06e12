#pragma once

#include "trace_calls.hpp"

namespace weft {

/// Plays a trace without a fabric, and sorts the exchanges by the time at which they begin. Each
/// call takes the time of its bytes at `rate`.
///
/// The ranks of a communicator must make its calls in one order, and a graph does not give that
/// order. The order found here is close to what the fabric would give. The trace has finished once
/// in this order, so it will finish whatever the timing. Throws InputError, which names a waiting
/// node, if the trace cannot finish.
void rehearse(const ExecutionTrace& trace, TraceCalls& calls, BitsPerSecond rate);

}  // namespace weft
