#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/traffic/detail/training.hpp>

#include "job.hpp"
#include "program_order.hpp"
#include "rank_replay.hpp"
#include "rehearsal.hpp"
#include "timeline_recorder.hpp"

namespace weft {
namespace {

const Metric kTraceCompute(
    "trace.compute_ns", "The mean time for which a GPU of a Chakra trace computes, on any stream.",
    Metric::Scope::kSources);
const Metric kTraceCommunication(
    "trace.communication_ns",
    "The mean time for which a rank of a Chakra trace is in a collective, a send or a receive.",
    Metric::Scope::kSources);
const Metric kTraceExposed(
    "trace.exposed_ns", "The part of `trace.communication_ns` in which the GPU does not compute.",
    Metric::Scope::kSources);

constexpr Rank kMaxTraceRows = 8;

/// Adds up how one GPU's time is spent.
class GpuActivity {
 public:
  /// Indices into `activities`.
  enum : std::uint8_t { kInCompute, kInExposed, kInIdle, kInCalls };

  static std::vector<GpuTimeline::Activity> activities() {
    using Role = GpuTimeline::Activity::Role;
    return {{"compute"},
            {"communication exposed", Role::kExposed},
            {"idle", Role::kIdle},
            {"communication outstanding", Role::kOutstanding}};
  }

  /// Counts a node that starts, with `change` 1, or that ends, with -1.
  void count(const TraceNode& node, int change, Picoseconds now) {
    if (node.kind == TraceNode::Kind::kCpuCompute) return;
    (node.computes() ? computing_nodes_ : communicating_nodes_) += change;
    computing.set(computing_nodes_ > 0, now);
    communicating.set(communicating_nodes_ > 0, now);
    exposed.set(communicating_nodes_ > 0 && computing_nodes_ == 0, now);
    if (row == nullptr) return;
    row->enter(computing.running() ? kInCompute : exposed.running() ? kInExposed : kInIdle, now);
    if (!node.computes()) row->count_calls(kInCalls, change, now);
  }

  Stopwatch computing;
  Stopwatch communicating;
  Stopwatch exposed;
  std::unique_ptr<RowRecorder> row;  ///< null unless the GPU is in the timeline

 private:
  int computing_nodes_ = 0;
  int communicating_nodes_ = 0;
};

// The job that replays an execution trace.
class TraceSource final : public Job, private RankReplay::Driver {
 public:
  TraceSource(const SourceContext& context, JobOptions chosen, ExecutionTrace trace,
              TraceCalls calls)
      : Job(context, std::move(chosen)),
        trace_(std::move(trace)),
        calls_(std::move(calls)),
        replays_(RankReplay::of_all(trace_, calls_, *this)),
        states_(trace_.ranks),
        orders_(calls_.communicators.size()) {
    for (const std::vector<Rank>& ranks : calls_.communicators) {
      std::vector<HostId> hosts;
      hosts.reserve(ranks.size());
      for (const Rank rank : ranks) hosts.push_back(options().hosts[rank]);
      add_communicator(std::move(hosts), true, nullptr);  // the nodes are logged, and not the calls
    }
    for (const Exchange& exchange : calls_.exchanges) add_exchange(exchange, context.fabric);
    for (RankState& state : states_) {
      std::stable_sort(state.communicators_of_nodes.begin(), state.communicators_of_nodes.end());
    }
    end_declarations(context.fabric);
  }

  void report(const std::string& prefix, Metrics& metrics,
              std::vector<Table>& tables) const override {
    Job::report(prefix, metrics, tables);
    if (!has_ended()) return;
    const auto mean_ns = [&](Stopwatch GpuActivity::*watch) {
      double sum_ns = 0;
      for (const RankState& state : states_) sum_ns += in_ns((state.gpu.*watch).elapsed(end_ps_));
      return sum_ns / static_cast<double>(trace_.ranks);
    };
    metrics.set(job_time_metric(), in_ns(end_ps_ - start_ps()), prefix);
    metrics.set(job_gpus_metric(), std::int64_t{trace_.ranks}, prefix);
    metrics.set(kTraceCompute, mean_ns(&GpuActivity::computing), prefix);
    metrics.set(kTraceCommunication, mean_ns(&GpuActivity::communicating), prefix);
    metrics.set(kTraceExposed, mean_ns(&GpuActivity::exposed), prefix);
  }

  std::optional<GpuTimeline> gpu_timeline(Picoseconds end_ps) const override {
    std::vector<RowRecorder> rows;
    for (const RankState& state : states_) {
      if (state.gpu.row) rows.push_back(*state.gpu.row);
    }
    if (rows.empty()) return std::nullopt;
    GpuTimeline timeline{
        fmt::format("the trace, on {} of {}", rows.size(), counted(trace_.ranks, "GPU")),
        GpuActivity::activities()};
    timeline.is_cut_short = !has_ended();
    RowRecorder::fill(timeline, std::move(rows), has_ended() ? end_ps_ : end_ps);
    return timeline;
  }

  Findings findings(bool is_idle) const override {
    Findings findings = Job::findings(is_idle);
    if (has_ended()) return findings;
    std::string text = "its trace did not finish";
    for (Rank rank = 0; rank < trace_.ranks; ++rank) {
      const auto waiting = replays_[rank].first_waiting();
      if (!waiting) continue;
      const TraceGraph& graph = trace_.graph_of(rank);
      text += fmt::format(": rank {} was waiting in {} of {}", rank,
                          trace_.label_of(graph.nodes[*waiting]), graph.file);
      break;
    }
    findings.push_back({"warning", "", text});
    return findings;
  }

  bool forecast(Picoseconds /*stop_ps*/, const DemandSink& note) const override {
    for (const auto& [kind, use] : uses_)
      forecast_calls(use.first->communicator, use.first->call, use.count, note);
    return true;
  }

  std::vector<std::string> input_warnings() const override { return trace_.warnings; }

  std::string description() const override {
    std::int64_t nodes = 0;
    for (Rank rank = 0; rank < trace_.ranks; ++rank)
      nodes += static_cast<std::int64_t>(trace_.graph_of(rank).nodes.size());
    return fmt::format("a trace of {} on {}, by {}", counted(nodes, "node"),
                       counted(trace_.ranks, "rank"), algorithm_text());
  }

 private:
  using Index = TraceNode::Index;
  using Exchange = TraceCalls::Exchange;

  /// A rank's membership of a communicator.
  struct Membership {
    Rank member = 0;
    std::size_t calls_made = 0;
  };

  struct RankState {
    std::map<CommunicatorId, Membership> memberships;
    /// The communicators that each node calls, sorted.
    std::vector<std::pair<Index, CommunicatorId>> communicators_of_nodes;
    GpuActivity gpu;
  };

  struct Use {
    const Exchange* first = nullptr;
    double count = 0;
  };

  void add_exchange(const Exchange& exchange, const TrafficContext& fabric) {
    orders_[exchange.communicator].push_back(&exchange);
    for (std::size_t member = 0; member < exchange.callers.size(); ++member) {
      const auto [rank, node] = exchange.callers[member];
      states_[rank].memberships[exchange.communicator].member = static_cast<Rank>(member);
      states_[rank].communicators_of_nodes.emplace_back(node, exchange.communicator);
    }
    Use& use = uses_[{exchange.communicator, exchange.call.collective, exchange.call.bytes}];
    ++use.count;
    if (use.first != nullptr && !use.first->call.block_shares && !exchange.call.block_shares)
      return;
    use.first = &exchange;
    try {
      declare_call(exchange.communicator, exchange.call, fabric);
    } catch (const ValueError& error) {
      const auto [rank, node] = exchange.callers.front();
      throw trace_.error(trace_.graph_of(rank), node, error);
    }
  }

  void begin() override {
    for (const Rank rank : evenly_chosen(trace_.ranks, kMaxTraceRows)) {
      std::unique_ptr<RowRecorder>& row = states_[rank].gpu.row;
      row = std::make_unique<RowRecorder>(fmt::format("rank {}", rank),
                                          GpuActivity::activities().size(), runtime().now());
      row->enter(GpuActivity::kInIdle, runtime().now());
    }
    for (Rank rank = 0; rank < trace_.ranks; ++rank) {
      all_ranks().at(rank, all_ranks().now(rank) + options().delay_of(rank), [this, rank] {
        replays_[rank].begin();
        for (const auto& entry : states_[rank].memberships) make_calls(rank, entry.first);
        arrive_if_done(rank);
      });
    }
  }

  void start_computing(Rank rank, Index node) override {
    const TraceNode& work = trace_.graph_of(rank).nodes[node];
    const Picoseconds now = all_ranks().now(rank);
    count(rank, node, 1);
    all_ranks().at(rank, now + work.compute_ps, [this, rank, node] { complete(rank, node); });
  }

  void start_communicating(Rank rank, Index node) override {
    RankState& state = states_[rank];
    count(rank, node, 1);
    for (auto entry = std::lower_bound(state.communicators_of_nodes.begin(),
                                       state.communicators_of_nodes.end(),
                                       std::pair(node, CommunicatorId{0}));
         entry != state.communicators_of_nodes.end() && entry->first == node; ++entry)
      make_calls(rank, entry->second);
  }

  void on_node_ended(Rank rank, Index node) override {
    const TraceNode& work = trace_.graph_of(rank).nodes[node];
    if (work.compute_ps > 0 || !work.computes()) count(rank, node, -1);
  }

  /// Counts and logs a node that starts, with `change` 1, or that ends, with -1.
  void count(Rank rank, Index node, int change) {
    const TraceNode& work = trace_.graph_of(rank).nodes[node];
    const Picoseconds now = all_ranks().now(rank);
    states_[rank].gpu.count(work, change, now);
    RankLog* log = log_of(rank);
    if (log == nullptr) return;
    if (change < 0) return log->end(node, now);
    log->begin(node, trace_.slice_of(work), now);
  }

  /// Makes a rank's calls in the communicator's order, and stops at the first call whose node has
  /// not started.
  void make_calls(Rank rank, CommunicatorId communicator) {
    Membership& membership = states_[rank].memberships.at(communicator);
    for (; membership.calls_made < orders_[communicator].size(); ++membership.calls_made) {
      const Exchange& exchange = *orders_[communicator][membership.calls_made];
      const TraceCalls::Caller& caller = exchange.callers[membership.member];
      if (exchange.waits_for(membership.member) && !replays_[rank].has_started(caller.node)) return;
      call(communicator, membership.member, exchange.call,
           [this, &caller] { complete(caller.rank, caller.node); });
    }
  }

  void complete(Rank rank, Index node) {
    replays_[rank].complete(node);
    arrive_if_done(rank);
  }

  void arrive_if_done(Rank rank) {
    if (!replays_[rank].is_done()) return;
    all_ranks().arrive(rank, [this] {
      end_ps_ = runtime().now();
      end();
    });
  }

  ExecutionTrace trace_;
  TraceCalls calls_;
  std::vector<RankReplay> replays_;
  std::vector<RankState> states_;
  std::vector<std::vector<const Exchange*>> orders_;  ///< by communicator
  std::map<std::tuple<CommunicatorId, Collective, Bytes>, Use> uses_;
  Picoseconds end_ps_ = 0;
};

}  // namespace

std::unique_ptr<Source> make_trace_source(const SourceContext& context, JobOptions options,
                                          ExecutionTrace trace) {
  for (TraceGraph& graph : trace.graphs) put_in_program_order(graph, trace);
  TraceCalls calls = match_calls(trace);
  rehearse(trace, calls, context.fabric.host_rates[options.hosts.front()]);
  return std::make_unique<TraceSource>(context, std::move(options), std::move(trace),
                                       std::move(calls));
}

}  // namespace weft
