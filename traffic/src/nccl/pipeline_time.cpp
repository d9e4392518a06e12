#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "graph_times.hpp"
#include "round_robin.hpp"

namespace weft::nccl {
namespace {

using Id = Graph::Id;

/// Sorts a channel's workers so that each comes after all the workers that feed it.
struct Stages {
  explicit Stages(const Graph& graph) : depths(graph.workers().size()) {
    std::vector<std::size_t> unfed(depths.size());
    for (Id id = 0; id < depths.size(); ++id) {
      for (const Id input : graph.workers()[id].inputs)
        unfed[id] += graph.connections()[input].senders.size();
      if (unfed[id] == 0) order.push_back(id);
    }
    for (std::size_t next = 0; next < order.size(); ++next) {
      const Id id = order[next];
      for (const Id output : graph.workers()[id].outputs) {
        for (const Id receiver : graph.connections()[output].receivers) {
          depths[receiver] = depths[id] + 1;
          if (--unfed[receiver] == 0) order.push_back(receiver);
        }
      }
    }
  }

  std::vector<Id> order{};
  std::vector<std::int64_t> depths;  ///< by worker
};

using Waits = RoundRobin::Waits;

Waits longer_of(Waits a, Waits b) {
  return {std::max(a.first_ps, b.first_ps), std::max(a.last_ps, b.last_ps)};
}

// Computes the time of a graph that is not a ring, as the longest of the paths and cycles through
// its workers, links and proxies.
class PipelineTimer {
 public:
  explicit PipelineTimer(const ChannelGraphs& graphs)
      : graphs_(graphs),
        adapters_(graphs.kernel.adapters()),
        ranks_(adapters_.size()),
        earlier_(adapters_.size()) {
    for (std::int64_t channel = 0; channel < graphs.method.channels; ++channel) {
      const Graph graph = graphs.of(channel);
      count_concurrent(graph, Stages(graph), concurrent_);
    }
  }

  /// The graph is timed twice. The second timing includes the waits on shared links that the first
  /// timing found.
  GraphTime time() {
    time_once();
    earlier_ = std::exchange(ranks_, std::vector<RankLoad>(ranks_.size()));
    return time_once();
  }

 private:
  // The number of connections at each end that `ends_of` gives.
  using Counts = std::unordered_map<std::int64_t, int>;

  /// The resources of one rank. The last three belong to an adapter, and are used only at the first
  /// rank of that adapter.
  struct RankLoad {
    RoundRobin nvlink_out, nvlink_in, out, in, proxy;
  };

  /// The times of one worker for a channel's first slice.
  struct WorkerTime {
    std::int64_t depth;
    Bytes bytes;
    double slices;  ///< the worker's total data, as a number of slices of that size
    StepTime step;
    Waits waits{};
    double start_ps = 0;
    double end_ps = 0;
    /// The longest paths onwards from `start_ps` and from `end_ps`.
    double from_start_ps = 0;
    double from_end_ps = 0;
  };

  struct ConnectionTime {
    FoldedKernel::Crossing crossing;
    double send_ps;  ///< including the slices that cross at the same time
    Waits waits;

    double whole_ps() const { return crossing.before_ps + send_ps + crossing.after_ps; }
  };

  GraphTime time_once() {
    for (std::int64_t channel = 0; channel < graphs_.method.channels; ++channel) {
      const Graph graph = graphs_.of(channel);
      const Stages stages(graph);
      time_workers(graph, stages);
      time_connections(graph, stages);
      find_paths(graph, stages);
      add_workers(graph);
      add_connections(graph);
    }
    double busiest_ps = 0;
    for (RankLoad& rank : ranks_) {
      whole_ps_ = std::max(whole_ps_, rank.proxy.solve());
      for (RoundRobin* link : {&rank.nvlink_out, &rank.nvlink_in, &rank.out, &rank.in}) {
        whole_ps_ = std::max(whole_ps_, link->solve());
        busiest_ps = std::max(busiest_ps, link->busy_ps());
      }
    }
    return {whole_ps_, std::min(path_ps_, whole_ps_ - busiest_ps)};
  }

  /// Returns keys for a connection's two ends. Slices that are equally far along their channels
  /// reach an adapter at the same time, so they get the same key.
  std::array<std::int64_t, 2> ends_of(const Graph& graph, const Stages& stages,
                                      const Graph::Connection& connection) const {
    const auto end = [&](Rank rank, Id worker) {
      return 2 * (stages.depths[worker] * static_cast<Rank>(adapters_.size()) + adapters_[rank]);
    };
    return {end(connection.outlet, connection.senders.front()),
            end(graph.route_of(connection).receiver, connection.receivers.front()) + 1};
  }

  void count_concurrent(const Graph& graph, const Stages& stages, Counts& counts) const {
    for (const Graph::Connection& connection : graph.connections()) {
      if (connection.way != Graph::Way::kNetwork) continue;
      for (const std::int64_t end : ends_of(graph, stages, connection)) ++counts[end];
    }
  }

  void time_workers(const Graph& graph, const Stages& stages) {
    workers_.clear();
    for (const Graph::Worker& worker : graph.workers()) {
      const Bytes bytes = graph.step(worker, 0).bytes;
      workers_.push_back({stages.depths[workers_.size()], bytes,
                          bytes == 0 ? 1 : ratio(graph.bytes_sent_by(worker), bytes),
                          StepTime(graphs_, graph, worker, bytes)});
      WorkerTime& own = workers_.back();
      graph.for_each_copy(worker, true, [&](Rank receiver, NvlinkLeg leg, bool /*is_all*/) {
        if (leg != NvlinkLeg::kFromSwitch)
          own.waits = longer_of(own.waits, earlier_[worker.rank].nvlink_out.waits_of(own.depth));
        if (leg != NvlinkLeg::kToSwitch)
          own.waits = longer_of(own.waits, earlier_[receiver].nvlink_in.waits_of(own.depth));
      });
      const double spare_ps = own.step.whole_ps - own.step.nvlink_ps;
      own.waits = longer_of({}, {own.waits.first_ps - spare_ps, own.waits.last_ps - spare_ps});
    }
  }

  /// NVLink takes the first steps of the channels in turn. The slices that it spreads out in this
  /// way stay spread out.
  void time_connections(const Graph& graph, const Stages& stages) {
    const StepTime& first = workers_[stages.order.front()].step;
    const double spread_ps = std::max(
        0.0, static_cast<double>(graphs_.method.channels) * first.nvlink_ps - first.whole_ps);
    Counts in_channel;
    count_concurrent(graph, stages, in_channel);
    connections_.clear();
    for (const Graph::Connection& connection : graph.connections()) {
      const FoldedKernel::Crossing crossing =
          crossing_of(graphs_, graph, connection, workers_[connection.senders.front()].bytes);
      double send_ps = crossing.send_ps;
      if (connection.way == Graph::Way::kNetwork) {
        for (const std::int64_t end : ends_of(graph, stages, connection)) {
          send_ps = std::max({send_ps, in_channel.at(end) * crossing.send_ps,
                              concurrent_.at(end) * crossing.send_ps - spread_ps});
        }
      }
      const std::int64_t depth = stages.depths[connection.senders.front()];
      const Waits waits =
          crossing.send_ps == 0
              ? Waits{}
              : longer_of(
                    earlier_[adapters_[connection.outlet]].out.waits_of(depth),
                    earlier_[adapters_[graph.route_of(connection).receiver]].in.waits_of(depth));
      connections_.push_back({crossing, send_ps, waits});
    }
  }

  void find_paths(const Graph& graph, const Stages& stages) {
    const double lag_ps = streaming_lag_ps(graphs_);
    const auto for_each_next = [&](Id id, auto visit) {
      for (const Id output : graph.workers()[id].outputs) {
        const Graph::Connection& connection = graph.connections()[output];
        for (const Id receiver : connection.receivers)
          visit(workers_[receiver], connections_[output], graph.streams(connection));
      }
    };
    for (const Id id : stages.order) {
      WorkerTime& own = workers_[id];
      own.end_ps = std::max(own.end_ps, own.start_ps + own.waits.first_ps + own.step.whole_ps);
      path_ps_ = std::max(path_ps_, own.end_ps);
      for_each_next(id, [&](WorkerTime& next, const ConnectionTime& way, bool streams) {
        const double way_ps = way.waits.first_ps + way.whole_ps();
        next.start_ps =
            std::max(next.start_ps, streams ? own.start_ps + lag_ps : own.end_ps + way_ps);
        next.end_ps = std::max(next.end_ps, own.end_ps + way_ps);
      });
    }
    for (auto id = stages.order.rbegin(); id != stages.order.rend(); ++id) {
      WorkerTime& own = workers_[*id];
      for_each_next(*id, [&](const WorkerTime& next, const ConnectionTime& way, bool streams) {
        const double way_ps = way.waits.last_ps + way.whole_ps();
        own.from_end_ps =
            std::max(own.from_end_ps, way_ps + (streams ? next.from_end_ps : next.from_start_ps));
        if (streams) own.from_start_ps = std::max(own.from_start_ps, lag_ps + next.from_start_ps);
      });
      own.from_start_ps =
          std::max(own.from_start_ps, own.waits.last_ps + own.step.whole_ps + own.from_end_ps);
    }
  }

  void add_workers(const Graph& graph) {
    std::vector<RoundRobin> engines(ranks_.size());
    for (Id id = 0; id < workers_.size(); ++id) {
      const Graph::Worker& worker = graph.workers()[id];
      const WorkerTime& own = workers_[id];
      const auto use = [&](RoundRobin& shared, double each_ps) {
        shared.add({own.depth, own.start_ps, own.slices, each_ps, own.step.whole_ps,
                    own.from_start_ps - own.waits.last_ps - each_ps});
      };
      whole_ps_ = std::max(whole_ps_,
                           own.start_ps + (own.slices - 1) * own.step.whole_ps + own.from_start_ps);
      use(engines[worker.rank], own.step.engine_ps);
      graph.for_each_copy(worker, true, [&](Rank receiver, NvlinkLeg leg, bool /*is_all*/) {
        const double send_ps = real(
            graphs_.kernel.time_copy(worker.rank, receiver, leg, own.bytes, graphs_.method.protocol)
                .send_ps);
        if (leg != NvlinkLeg::kFromSwitch) use(ranks_[worker.rank].nvlink_out, send_ps);
        if (leg != NvlinkLeg::kToSwitch) use(ranks_[receiver].nvlink_in, send_ps);
      });
    }
    for (RoundRobin& engine : engines) whole_ps_ = std::max(whole_ps_, engine.solve());
  }

  void add_connections(const Graph& graph) {
    for (Id id = 0; id < connections_.size(); ++id) {
      const Graph::Connection& connection = graph.connections()[id];
      const FoldedKernel::Crossing& crossing = connections_[id].crossing;
      const double send_ps = connections_[id].send_ps;
      const WorkerTime& sender = workers_[connection.senders.front()];
      const WorkerTime& receiver = workers_[connection.receivers.front()];
      const double slots_ps = slot_loop_ps(graphs_, graph, connection, crossing, send_ps,
                                           sender.step.whole_ps, receiver.step.whole_ps);
      const double rounds = std::floor((sender.slices - 1) / kSlots);
      const double path_ps =
          sender.end_ps + connections_[id].whole_ps() +
          (graph.streams(connection) ? receiver.from_end_ps : receiver.from_start_ps);
      const double each_ps = std::max({send_ps, sender.step.whole_ps, receiver.step.whole_ps});
      whole_ps_ =
          std::max({whole_ps_, path_ps + (sender.slices - 1) * send_ps,
                    path_ps + rounds * slots_ps + (sender.slices - 1 - rounds * kSlots) * each_ps});
      if (crossing.send_ps == 0) continue;

      const double after_ps = crossing.after_ps + receiver.from_start_ps;
      RankLoad& outlet = ranks_[adapters_[connection.outlet]];
      RankLoad& inlet = ranks_[adapters_[graph.route_of(connection).receiver]];
      RoundRobin::User user{sender.depth,         sender.end_ps + crossing.before_ps,
                            sender.slices,        crossing.send_ps,
                            sender.step.whole_ps, after_ps};
      outlet.out.add(user);
      inlet.in.add(user);
      user.start_ps = sender.end_ps;
      user.each_ps = crossing.posts_ps;
      outlet.proxy.add(user);
    }
  }

  const ChannelGraphs& graphs_;
  std::vector<Rank> adapters_;
  std::vector<RankLoad> ranks_;
  std::vector<RankLoad> earlier_;  ///< from the first timing
  Counts concurrent_;
  // These two are for the channel that is being timed.
  std::vector<WorkerTime> workers_;
  std::vector<ConnectionTime> connections_;
  double path_ps_ = 0;
  double whole_ps_ = 0;  ///< the longest time that any cycle has given so far
};

}  // namespace

GraphTime time_pipeline(const ChannelGraphs& graphs) { return PipelineTimer(graphs).time(); }

}  // namespace weft::nccl
