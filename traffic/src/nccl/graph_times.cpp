#include "graph_times.hpp"

#include <algorithm>

namespace weft::nccl {

StepTime::StepTime(const ChannelGraphs& graphs, const Graph& graph, const Graph::Worker& worker,
                   Bytes bytes) {
  if (bytes == 0) return;
  const Protocol protocol = graphs.method.protocol;
  if (!worker.is_staging) {
    const ProtocolTerms& terms = graphs.kernel.terms().protocols.of(protocol);
    const double once_ps = graphs.kernel.engine_ps(bytes, protocol);
    engine_ps = once_ps * static_cast<double>(worker.outputs.size());
    const TimeTerm& fence = graph.feeds_adapter(worker) ? terms.network_fence : terms.nvlink_fence;
    whole_ps = worker.outputs.empty() ? once_ps : engine_ps + real(fence.time_ps);
  }
  graph.for_each_copy(worker, true, [&](Rank receiver, NvlinkLeg leg, bool /*is_all*/) {
    const IdleTiming copy = graphs.kernel.time_copy(worker.rank, receiver, leg, bytes, protocol);
    whole_ps = std::max(whole_ps, nvlink_ps + real(copy.send_ps + copy.latency_ps));
    if (leg != NvlinkLeg::kFromSwitch) nvlink_ps += real(copy.send_ps);
  });
}

FoldedKernel::Crossing crossing_of(const ChannelGraphs& graphs, const Graph& graph,
                                   const Graph::Connection& connection, Bytes bytes) {
  const FoldedKernel& kernel = graphs.kernel;
  if (connection.way == Graph::Way::kNetwork)
    return kernel.time_route(graph.route_of(connection), bytes, graphs.method.protocol);
  if (connection.way == Graph::Way::kAggregationTree)
    return kernel.time_operand(connection.rail, bytes);
  const TimeTerm& hop = connection.way == Graph::Way::kNvlinkSwitch
                            ? kernel.terms().nvls_barrier
                            : kernel.terms().protocols.of(graphs.method.protocol).nvlink_hop;
  return {0, 0, 0, real(hop.time_ps)};
}

double streaming_lag_ps(const ChannelGraphs& graphs) {
  return real(graphs.kernel.cluster().hardware.nvlink_latency_ps +
              graphs.kernel.terms().protocols.of(graphs.method.protocol).nvlink_hop.time_ps);
}

double slot_loop_ps(const ChannelGraphs& graphs, const Graph& graph,
                    const Graph::Connection& connection, const FoldedKernel::Crossing& crossing,
                    double send_ps, double sender_ps, double receiver_ps) {
  if (graph.streams(connection))
    return std::max(sender_ps + crossing.after_ps, streaming_lag_ps(graphs) + receiver_ps);
  const double sent_ps = crossing.before_ps + send_ps;
  const double used_ps = crossing.after_ps + receiver_ps;
  return sent_ps + (connection.way == Graph::Way::kNetwork
                        ? std::max(sender_ps, used_ps + crossing.clearance_ps)
                        : sender_ps + used_ps);
}

}  // namespace weft::nccl
