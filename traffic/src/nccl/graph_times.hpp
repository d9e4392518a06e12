// Computes how long a Graph takes in an idle fabric. Its steps form a timed event graph. So it
// advances at the pace of its slowest cycle, and also takes the longest path of one slice.
#pragma once

#include "folded_kernel.hpp"
#include "graph.hpp"

namespace weft::nccl {

/// A call's graph, which is made one channel at a time, because a large graph would not fit in
/// memory.
struct ChannelGraphs {
  Graph of(std::int64_t channel) const {
    return {kernel.cluster(), method, collective, elements, kernel.element_bytes(), channel};
  }

  FoldedKernel kernel;
  Method method;
  Collective collective;
  std::int64_t elements;
};

struct GraphTime {
  double whole_ps = 0;
  double tail_ps = 0;  ///< the part of `whole_ps` that remains however slow the links are
};

GraphTime time_ring(const ChannelGraphs& graphs);
/// Times any graph that is not a ring. Its slices all go one way, from its sources to its sinks.
GraphTime time_pipeline(const ChannelGraphs& graphs);

/// The times of a worker's step on one slice, when nothing delays it.
struct StepTime {
  StepTime(const ChannelGraphs& graphs, const Graph& graph, const Graph::Worker& worker,
           Bytes bytes);

  double engine_ps = 0;
  double nvlink_ps = 0;  ///< the time on the link out of the worker's GPU
  double whole_ps = 0;   ///< until the step's NVLink copies have arrived too
};

/// The times of a slice along a connection. Inside a server, only `after_ps` is set.
FoldedKernel::Crossing crossing_of(const ChannelGraphs& graphs, const Graph& graph,
                                   const Graph::Connection& connection, Bytes bytes);

/// The time from the start of a step until the start of the step that it streams to.
double streaming_lag_ps(const ChannelGraphs& graphs);

/// The time for which a slice holds a slot. This is the sender's slot, or the receiver's slot if
/// that is held longer. `send_ps` is the time of the crossing, including the slices that cross at
/// the same time.
double slot_loop_ps(const ChannelGraphs& graphs, const Graph& graph,
                    const Graph::Connection& connection, const FoldedKernel::Crossing& crossing,
                    double send_ps, double sender_ps, double receiver_ps);

}  // namespace weft::nccl
