#pragma once

#include <weft/traffic/detail/execution_trace.hpp>

namespace weft {

/// Puts a graph's nodes in program order: each node comes after the nodes that it depends on, and
/// otherwise in order of id. It then adds dependencies, so that a stream which carries
/// communication runs its nodes in that order. Throws InputError if the dependencies have a cycle.
void put_in_program_order(TraceGraph& graph, const ExecutionTrace& trace);

}  // namespace weft
