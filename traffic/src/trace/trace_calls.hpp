#pragma once

#include <weft/traffic/detail/execution_trace.hpp>

namespace weft {

/// A trace's communication, as calls that a collective library takes.
struct TraceCalls {
  struct Caller {
    Rank rank = 0;
    TraceNode::Index node = 0;
  };

  /// One call, with the node that makes it on each rank.
  struct Exchange {
    CollectiveCall call;
    std::size_t communicator = 0;
    std::vector<Caller> callers{};  ///< by their ranks in the communicator

    /// True if the call waits for this member to make it. A send does not wait for its receiver,
    /// which has a buffer ready from the start.
    bool waits_for(std::size_t member) const {
      return call.collective != Collective::kSend || member == 0;
    }
  };

  std::vector<std::vector<Rank>> communicators{};
  std::vector<Exchange> exchanges{};
};

/// Matches the n-th collective of a group across the group's ranks. It also matches the n-th send
/// with the n-th receive that has the same ends and tag. The graphs must be in program order. If a
/// rank sends to itself, the receive is made to depend on the send. Throws InputError if a node is
/// left without its match.
TraceCalls match_calls(ExecutionTrace& trace);

}  // namespace weft
