#pragma once

#include <weft/traffic/detail/execution_trace.hpp>

namespace weft {

/// Puts a graph's nodes in program order: each after those that it depends on, and otherwise by id.
/// A stream that carries communication is then made to run its nodes in that order. Throws
/// InputError if the dependencies have a cycle.
void put_in_program_order(TraceGraph& graph, const ExecutionTrace& trace);

}  // namespace weft
