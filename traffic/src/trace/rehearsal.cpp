#include "rehearsal.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "rank_replay.hpp"

namespace weft {
namespace {

class Rehearsal final : private RankReplay::Driver {
 public:
  Rehearsal(const ExecutionTrace& trace, const TraceCalls& calls, BitsPerSecond rate)
      : trace_(trace),
        exchanges_(calls.exchanges),
        ps_per_byte_(8 * ratio(kSecond, rate)),
        replays_(RankReplay::of_all(trace, calls, *this)),
        absentees_(exchanges_.size()),
        free_ps_(calls.communicators.size()),
        parts_(trace.ranks) {
    for (std::size_t exchange = 0; exchange < exchanges_.size(); ++exchange) {
      const std::vector<TraceCalls::Caller>& callers = exchanges_[exchange].callers;
      for (std::size_t member = 0; member < callers.size(); ++member) {
        const bool is_awaited = exchanges_[exchange].waits_for(member);
        absentees_[exchange] += is_awaited ? 1 : 0;
        parts_[callers[member].rank].push_back({callers[member].node, exchange, is_awaited});
      }
    }
    for (std::vector<Part>& parts : parts_) std::stable_sort(parts.begin(), parts.end());
  }

  /// Returns the exchanges in order of beginning.
  std::vector<std::size_t> play() {
    for (RankReplay& replay : replays_) replay.begin();
    while (!completions_.empty()) {
      const auto [time_ps, rank, node] = completions_.top();
      completions_.pop();
      now_ps_ = time_ps;
      replays_[rank].complete(node);
    }
    for (Rank rank = 0; rank < trace_.ranks; ++rank) {
      if (!replays_[rank].is_done()) refuse_deadlock(rank);
    }
    return std::move(order_);
  }

 private:
  using Index = TraceNode::Index;
  using Caller = TraceCalls::Caller;
  /// The time is a double, because nothing limits it before the run.
  using Completion = std::tuple<double, Rank, Index>;

  struct Part {
    Index node;
    std::size_t exchange = 0;
    bool is_awaited = false;

    bool operator<(const Part& other) const { return node < other.node; }
  };

  auto parts_of(Rank rank, Index node) const {
    return std::equal_range(parts_[rank].begin(), parts_[rank].end(), Part{node});
  }

  void start_computing(Rank rank, Index node) override {
    completions_.emplace(
        now_ps_ + static_cast<double>(trace_.graph_of(rank).nodes[node].compute_ps), rank, node);
  }

  void start_communicating(Rank rank, Index node) override {
    for (auto [part, end] = parts_of(rank, node); part != end; ++part) {
      if (!part->is_awaited || --absentees_[part->exchange] > 0) continue;
      const TraceCalls::Exchange& exchange = exchanges_[part->exchange];
      double& free_ps = free_ps_[exchange.communicator];
      free_ps =
          std::max(free_ps, now_ps_) + static_cast<double>(exchange.call.bytes) * ps_per_byte_;
      for (const Caller& caller : exchange.callers)
        completions_.emplace(free_ps, caller.rank, caller.node);
      order_.push_back(part->exchange);
    }
  }

  /// Finds a node of another rank that has not started, and that `waiting` waits for.
  Caller absentee_for(Caller waiting) const {
    const auto [first, end] = parts_of(waiting.rank, waiting.node);
    const TraceCalls::Exchange& exchange =
        exchanges_[std::find_if(first, end, [&](const Part& part) {
                     return absentees_[part.exchange] > 0;
                   })->exchange];
    return *std::find_if(exchange.callers.begin(), exchange.callers.end(), [&](Caller caller) {
      return !replays_[caller.rank].has_started(caller.node);
    });
  }

  /// Finds a node that has started and holds `absent` back. Returns nothing if a cycle holds it
  /// back.
  std::optional<Index> blocker_of(Caller absent) const {
    const std::vector<TraceNode>& nodes = trace_.graph_of(absent.rank).nodes;
    const RankReplay& replay = replays_[absent.rank];
    std::vector<Index> awaited(nodes.size());
    for (Index node = 0; node < nodes.size(); ++node) {
      if (replay.has_ended(node)) continue;
      for (const Index later : nodes[node].dependents) awaited[later] = node;
    }
    Index node = absent.node;
    for (std::size_t steps = 0; steps < nodes.size(); ++steps, node = awaited[node]) {
      if (replay.has_started(node)) return node;
    }
    return std::nullopt;
  }

  [[noreturn]] void refuse_deadlock(Rank rank) const {
    const TraceGraph& graph = trace_.graph_of(rank);
    const std::optional<Index> waiting = replays_[rank].first_waiting();
    if (!waiting) {
      // Program order has no cycle, so the cycle must come from a receive whose sender is the same
      // rank.
      Index node = 0;
      while (replays_[rank].has_started(node)) ++node;
      throw trace_.error(graph, node,
                         {"it waits for a send from its own rank, which cannot come before it",
                          "remove a dependency between the two"});
    }
    const Caller absent = absentee_for({rank, *waiting});
    const TraceGraph& other = trace_.graph_of(absent.rank);
    std::string cause = fmt::format("it waits for {} of {}, which never starts",
                                    trace_.label_of(other.nodes[absent.node]), other.file);
    if (const std::optional<Index> blocker = blocker_of(absent))
      cause += " because " + trace_.label_of(other.nodes[*blocker]) + " there waits too";
    throw trace_.error(
        graph, *waiting,
        {cause, "have the ranks communicate in the same order, in all their groups"});
  }

  const ExecutionTrace& trace_;
  const std::vector<TraceCalls::Exchange>& exchanges_;
  double ps_per_byte_;
  std::vector<RankReplay> replays_;
  std::vector<Rank> absentees_;           ///< by exchange: the callers that it still waits for
  std::vector<double> free_ps_;           ///< by communicator
  std::vector<std::vector<Part>> parts_;  ///< by rank
  std::priority_queue<Completion, std::vector<Completion>, std::greater<>> completions_;
  double now_ps_ = 0;
  std::vector<std::size_t> order_;
};

}  // namespace

void rehearse(const ExecutionTrace& trace, TraceCalls& calls, BitsPerSecond rate) {
  const std::vector<std::size_t> order = Rehearsal(trace, calls, rate).play();
  std::vector<TraceCalls::Exchange> sorted;
  sorted.reserve(order.size());
  for (const std::size_t exchange : order) sorted.push_back(std::move(calls.exchanges[exchange]));
  calls.exchanges = std::move(sorted);
}

}  // namespace weft
