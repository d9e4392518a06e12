#include "rank_replay.hpp"

namespace weft {

RankReplay::RankReplay(Rank rank, const TraceGraph& graph, Driver& driver)
    : rank_(rank),
      graph_(graph),
      driver_(driver),
      streams_(graph.streams),
      nodes_left_(graph.nodes.size()) {
  states_.reserve(graph.nodes.size());
  for (const TraceNode& node : graph.nodes)
    states_.push_back({node.prerequisites, node.compute_ps > 0 ? 1U : 0U});
}

std::vector<RankReplay> RankReplay::of_all(const ExecutionTrace& trace, const TraceCalls& calls,
                                           Driver& driver) {
  std::vector<RankReplay> all;
  all.reserve(trace.ranks);
  for (Rank rank = 0; rank < trace.ranks; ++rank)
    all.push_back({rank, trace.graph_of(rank), driver});
  for (const TraceCalls::Exchange& exchange : calls.exchanges) {
    for (const auto& [rank, node] : exchange.callers) ++all[rank].states_[node].parts;
  }
  return all;
}

void RankReplay::begin() {
  has_begun_ = true;
  for (Index node = 0; node < states_.size(); ++node) {
    if (states_[node].waits == 0) start(node);
  }
  settle();
}

void RankReplay::complete(Index node) {
  --states_[node].parts;
  if (!has_ended(node)) return;
  if (const TraceNode& work = graph_.nodes[node]; work.computes()) {
    streams_[work.stream].is_busy = false;
    changed_streams_.push_back(work.stream);
  }
  ended_.push_back(node);
  settle();
}

std::optional<RankReplay::Index> RankReplay::first_waiting() const {
  for (Index node = 0; node < states_.size(); ++node) {
    if (!graph_.nodes[node].computes() && has_started(node) && !has_ended(node)) return node;
  }
  return std::nullopt;
}

void RankReplay::start(Index node) {
  const TraceNode& work = graph_.nodes[node];
  if (!work.computes()) driver_.start_communicating(rank_, node);
  if (states_[node].parts == 0) {
    ended_.push_back(node);
  } else if (work.computes()) {
    streams_[work.stream].ready.push(node);
    changed_streams_.push_back(work.stream);
  }
}

/// Starts whatever the ended nodes allow. The streams choose last, so that each can choose among
/// all the nodes that have become ready.
void RankReplay::settle() {
  while (!ended_.empty()) {
    const Index node = ended_.back();
    ended_.pop_back();
    --nodes_left_;
    driver_.on_node_ended(rank_, node);
    for (const Index later : graph_.nodes[node].dependents) {
      if (--states_[later].waits == 0) start(later);
    }
  }
  for (const Index changed : changed_streams_) {
    Stream& stream = streams_[changed];
    if (stream.is_busy || stream.ready.empty()) continue;
    stream.is_busy = true;
    driver_.start_computing(rank_, stream.ready.top());
    stream.ready.pop();
  }
  changed_streams_.clear();
}

}  // namespace weft
