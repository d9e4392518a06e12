#include "graph_fold.hpp"

#include <algorithm>
#include <cmath>

#include "graph_times.hpp"
#include "time_account.hpp"

namespace weft::nccl {
namespace {

void visit_strands(const ChannelGraphs& graphs, const Graph& graph, const StrandSink& visit) {
  const FoldedKernel& kernel = graphs.kernel;
  for (const Graph::Worker& worker : graph.workers()) {
    const FoldedKernel::ConnectionLoad load{graph.bytes_sent_by(worker), graph.slices(),
                                            graphs.method.protocol, graph.slices_in_flight()};
    graph.for_each_copy(worker, true, [&](Rank receiver, NvlinkLeg leg, bool is_all) {
      kernel.visit_copies(worker.rank, receiver, leg, is_all, load, visit);
    });
    for (const Graph::Id id : worker.outputs) {
      const Graph::Connection& output = graph.connections()[id];
      if (output.way == Graph::Way::kNetwork)
        kernel.visit_route(graph.route_of(output), load, visit);
      if (output.way == Graph::Way::kAggregationTree)
        kernel.visit_operands(output.outlet, output.rail, load, visit);
    }
  }
}

void add_channel(const ChannelGraphs& graphs, const Graph& graph, TimeAccount& account) {
  const FoldedKernel& kernel = graphs.kernel;
  const Protocol protocol = graphs.method.protocol;
  const ProtocolTerms& terms = kernel.terms().protocols.of(protocol);
  const auto slices = static_cast<double>(graph.slices());
  // The second slice of a small chunk is empty, and has no fence.
  const bool has_empty_slices =
      graph.slices_per_turn() > 1 && graph.step(graph.workers().back(), 1).bytes == 0;
  const double fences =
      slices / static_cast<double>(graph.concurrent_workers()) / (has_empty_slices ? 2 : 1);
  std::vector<TimeAccount::Channel> ranks(kernel.cluster().ranks(),
                                          {graph.workers().front().channel, protocol});
  for (const Graph::Worker& worker : graph.workers()) {
    if (worker.is_staging || worker.outputs.empty()) continue;
    TimeAccount::Channel& own = ranks[worker.rank];
    const Bytes bytes = graph.bytes_sent_by(worker);
    own.copying_ps +=
        kernel.engine_ps(bytes, protocol) * static_cast<double>(worker.outputs.size());
    if (graph.feeds_adapter(worker)) {
      own.network_fences_ps += fences * real(terms.network_fence.time_ps);
    } else {
      own.nvlink_fences_ps += fences * real(terms.nvlink_fence.time_ps);
    }
    for (const Graph::Id id : worker.outputs) {
      const Graph::Connection& output = graph.connections()[id];
      if (output.way == Graph::Way::kNetwork)
        account.add_posts(output.outlet, slices * real(kernel.terms().proxy_post.time_ps));
      if (output.way == Graph::Way::kAggregationTree)
        account.add_posts(
            output.outlet,
            slices * kernel.time_operand(output.rail, count_of(bytes) / graph.slices()).posts_ps);
    }
  }
  for (Rank rank = 0; rank < kernel.cluster().ranks(); ++rank) account.add(rank, ranks[rank]);
}

}  // namespace

FoldedCall fold_graph(const FoldedKernel& kernel, const CollectiveCall& call,
                      const Method& method) {
  const Terms& terms = kernel.terms();
  const ChannelGraphs graphs{kernel, method, call.collective,
                             call.elements(kernel.element_bytes(), kernel.cluster().ranks())};
  TimeAccount account(kernel);
  bool is_ring = false;
  for (std::int64_t channel = 0; channel < method.channels; ++channel) {
    const Graph graph = graphs.of(channel);
    add_channel(graphs, graph, account);
    if (channel > 0) continue;
    is_ring = graph.is_ring();
    account.add(terms.protocols.of(method.protocol).nvlink_hop, graph.hops().nvlink);
    account.add(terms.protocols.of(method.protocol).network_hop, graph.hops().network);
  }
  Picoseconds launch_ps = account.add(terms.launch);
  if (is_nvls(method.algorithm)) {
    account.add(terms.nvls_barrier, 2);
    launch_ps += account.add(terms.peer, kernel.cluster().layout().widest - 1);
  }

  const GraphTime time = is_ring ? time_ring(graphs) : time_pipeline(graphs);
  const double issued_ps = real(account.add(terms.issue, terms.gpus_per_thread) - launch_ps);
  const auto strands = [graphs](const StrandSink& visit) {
    for (std::int64_t channel = 0; channel < graphs.method.channels; ++channel)
      visit_strands(graphs, graphs.of(channel), visit);
  };
  return {{strands, std::llround(std::max(time.whole_ps, issued_ps) - time.tail_ps),
           std::llround(time.tail_ps)},
          launch_ps,
          false,
          std::move(account)};
}

}  // namespace weft::nccl
