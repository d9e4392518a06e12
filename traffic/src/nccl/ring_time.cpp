#include <algorithm>
#include <cmath>

#include "graph_times.hpp"

namespace weft::nccl {
namespace {

/// Counts the channels whose slices cross each adapter's link together.
class RingSharing {
 public:
  explicit RingSharing(const ChannelGraphs& graphs)
      : adapters_(graphs.kernel.adapters()), out_(adapters_.size()), in_(adapters_.size()) {
    for (std::int64_t channel = 0; channel < graphs.method.channels; ++channel) {
      const Graph graph = graphs.of(channel);
      for (const Graph::Connection& connection : graph.connections()) {
        if (connection.way != Graph::Way::kNetwork) continue;
        const Route route = graph.route_of(connection);
        ++out_[adapters_[route.outlet]];
        ++in_[adapters_[route.receiver]];
      }
    }
  }

  double concurrent(const Route& route) const {
    return std::max(out_[adapters_[route.outlet]], in_[adapters_[route.receiver]]);
  }

 private:
  std::vector<Rank> adapters_;
  std::vector<int> out_;
  std::vector<int> in_;
};

/// The mean time of a slice on a link, if `concurrent` slices start together. The proxy posts them
/// one at a time, so the first slice gets a small lead. Each time that the slices find the link
/// idle, this lead is multiplied by the number of other slices, until the first is clear of them.
/// In the end the slices travel in pairs, one post apart.
double mean_send_ps(double concurrent, const FoldedKernel::Crossing& crossing, double idle_times) {
  const double together_ps = concurrent * crossing.send_ps;
  if (concurrent < 2 || crossing.posts_ps == 0) return together_ps;
  if (crossing.send_ps <= crossing.posts_ps) return crossing.send_ps;
  const double growth = std::log(crossing.send_ps / crossing.posts_ps);
  double mean = 2;
  for (int others = 2; others < concurrent; ++others)
    mean += (others - 1) * growth / std::log(others) / idle_times;
  return std::min(mean * crossing.send_ps - crossing.posts_ps, together_ps);
}

/// Times one loop of one channel's ring. In each turn, the longest path does one of two things. It
/// follows a chunk's first slice to the next rank, or it stays for the whole chunk at a worker, a
/// link, a proxy or a loop of slots.
class RingLoop {
 public:
  RingLoop(const ChannelGraphs& graphs, const Graph& graph, const RingSharing& sharing,
           std::int64_t loop)
      : turns_(static_cast<double>(graph.turns())) {
    const Cluster& cluster = graphs.kernel.cluster();
    const std::int64_t step = graph.steps() / graph.loops() * loop;
    // the last worker's block is never a smaller one
    const Graph::Worker& any = graph.workers().back();
    const Bytes first_bytes = graph.step(any, step).bytes;
    const bool has_second = graph.slices_per_turn() > 1;
    const Bytes second_bytes = has_second ? graph.step(any, step + 1).bytes : Bytes{0};
    const auto ranks = static_cast<double>(cluster.ranks());
    spacing_ = cluster.servers() > 1 ? ranks / static_cast<double>(cluster.servers()) : 1;
    read_ps_ = graphs.kernel.engine_ps(first_bytes, graphs.method.protocol);
    const double second_read_ps = graphs.kernel.engine_ps(second_bytes, graphs.method.protocol);
    trail_ps_ = second_read_ps;

    for (const Graph::Connection& connection : graph.connections()) {
      const Graph::Worker& sender = graph.workers()[connection.senders.front()];
      const Graph::Worker& receiver = graph.workers()[connection.receivers.front()];
      const double first_ps = StepTime(graphs, graph, sender, first_bytes).whole_ps;
      const double second_ps = StepTime(graphs, graph, sender, second_bytes).whole_ps;
      const FoldedKernel::Crossing crossing = crossing_of(graphs, graph, connection, first_bytes);
      const double concurrent = connection.way == Graph::Way::kNetwork
                                    ? sharing.concurrent(graph.route_of(connection))
                                    : 0;
      const double second_share = ratio(second_bytes, std::max(first_bytes, Bytes{1}));
      const double link_ps = concurrent * crossing.send_ps * (1 + second_share);
      const double waits_ps = first_ps + crossing.before_ps + crossing.after_ps;
      // If the second slices fill the waits of the first slices, the link is idle only between
      // loops.
      const double idle_turns =
          concurrent * crossing.send_ps * second_share < waits_ps ? turns_ : 1;
      const double send_ps =
          mean_send_ps(concurrent, crossing, idle_turns * static_cast<double>(graph.loops()));
      const double hop_ps = waits_ps + send_ps;
      const double slots_ps = slot_loop_ps(graphs, graph, connection, crossing, send_ps, first_ps,
                                           StepTime(graphs, graph, receiver, first_bytes).whole_ps);
      const auto slices = static_cast<double>(graph.slices_per_turn());

      mean_hop_ps_ += (graph.streams(connection) ? streaming_lag_ps(graphs) : hop_ps) / ranks;
      longest_hop_ps_ = std::max(longest_hop_ps_, hop_ps);
      tail_ps_ = std::max(tail_ps_, waits_ps + read_ps_);
      trail_ps_ = std::max({trail_ps_, second_ps, send_ps * second_share});
      work_ps_ = std::max(work_ps_, turns_ * (first_ps + second_ps) + read_ps_ + second_read_ps);
      turn_ps_ = std::max({turn_ps_, first_ps + second_ps, link_ps,
                           slices * concurrent * crossing.posts_ps,
                           slices * slots_ps / static_cast<double>(graph.slices_in_flight())});
    }
  }

  /// The time of a loop that another loop follows. A rank starts a loop only when it has read the
  /// previous loop. So the longest path either moves on to the next place that is as slow, or stays
  /// at one place throughout.
  double whole_ps() const {
    const double moving_ps = (turns_ - spacing_) * std::max(turn_ps_, mean_hop_ps_) +
                             spacing_ * mean_hop_ps_ + trail_ps_ + read_ps_;
    return std::max({moving_ps, turns_ * turn_ps_, work_ps_});
  }

  /// The time of the last loop, whose longest path may end at whichever hop takes longest.
  double as_last_ps() const {
    return std::max(whole_ps(), (turns_ - 1) * turn_ps_ + longest_hop_ps_ + trail_ps_ + read_ps_);
  }

  double tail_ps() const { return tail_ps_; }

 private:
  double turns_;
  double spacing_ = 1;  ///< the number of hops from one exit of a server to the next
  double mean_hop_ps_ = 0;
  double longest_hop_ps_ = 0;
  double turn_ps_ = 0;   ///< the time of the slowest cycle that stays in one place
  double work_ps_ = 0;   ///< the time of all the steps of the slowest worker
  double trail_ps_ = 0;  ///< the time by which a chunk's second slice follows its first
  double read_ps_ = 0;
  double tail_ps_ = 0;
};

}  // namespace

GraphTime time_ring(const ChannelGraphs& graphs) {
  const RingSharing sharing(graphs);
  GraphTime time;
  for (std::int64_t channel = 0; channel < graphs.method.channels; ++channel) {
    const Graph graph = graphs.of(channel);
    const RingLoop last(graphs, graph, sharing, graph.loops() - 1);
    double whole_ps = last.as_last_ps();
    if (graph.loops() > 1)
      whole_ps +=
          static_cast<double>(graph.loops() - 1) * RingLoop(graphs, graph, sharing, 0).whole_ps();
    if (whole_ps > time.whole_ps) time = {whole_ps, last.tail_ps()};
  }
  return time;
}

}  // namespace weft::nccl
