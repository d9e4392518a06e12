// How long a graph takes in an idle fabric. Its steps form a timed event graph, so it goes at the
// pace of its slowest cycle, and takes one slice's longest path besides.
#pragma once

#include "folded_kernel.hpp"
#include "graph.hpp"

namespace weft::nccl {

/// A call's graph, made one channel at a time, since all of a large one would not fit in memory.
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
  double tail_ps = 0;  ///< of that, what is left however slow the links are
};

GraphTime time_ring(const ChannelGraphs& graphs);
/// Of any other graph, whose slices all go one way from its sources to its sinks.
GraphTime time_pipeline(const ChannelGraphs& graphs);

/// A worker's step on one slice, with nothing in its way.
struct StepTime {
  StepTime(const ChannelGraphs& graphs, const Graph& graph, const Graph::Worker& worker,
           Bytes bytes);

  double engine_ps = 0;
  double nvlink_ps = 0;  ///< on the link out of its GPU
  double whole_ps = 0;   ///< until its NVLink copies have landed too
};

/// A slice's way along a connection. Inside a server it has only `after_ps`.
FoldedKernel::Crossing crossing_of(const ChannelGraphs& graphs, const Graph& graph,
                                   const Graph::Connection& connection, Bytes bytes);

/// From a step's start until that of the step which it streams to.
double streaming_lag_ps(const ChannelGraphs& graphs);

/// The time for which a slice holds a slot: its sender's, or its receiver's if that is longer.
/// `send_ps` is the crossing's, with the slices that cross beside it.
double slot_loop_ps(const ChannelGraphs& graphs, const Graph& graph,
                    const Graph::Connection& connection, const FoldedKernel::Crossing& crossing,
                    double send_ps, double sender_ps, double receiver_ps);

}  // namespace weft::nccl
