#pragma once

#include <queue>

#include "trace_calls.hpp"

namespace weft {

/// Follows one rank through its graph. It decides which nodes start, and leaves all timing to its
/// driver.
class RankReplay {
 public:
  using Index = TraceNode::Index;

  /// Performs the nodes that a replay starts. Its functions must return before they call the replay
  /// again.
  class Driver {
   public:
    /// Starts a node that computes. The driver must call `complete` after the node's `compute_ps`.
    virtual void start_computing(Rank rank, Index node) = 0;
    /// The node's dependencies have ended, so the rank may make its calls.
    virtual void start_communicating(Rank rank, Index node) = 0;
    virtual void on_node_ended(Rank /*rank*/, Index /*node*/) {}

   protected:
    ~Driver() = default;
  };

  /// Makes a replay for each rank. The trace and the driver must outlive the replays.
  static std::vector<RankReplay> of_all(const ExecutionTrace& trace, const TraceCalls& calls,
                                        Driver& driver);

  void begin();
  /// Reports that a node's computing, or one of its calls, is over. A receive's call may be over
  /// before the node has started.
  void complete(Index node);

  bool has_started(Index node) const { return has_begun_ && states_[node].waits == 0; }
  bool has_ended(Index node) const { return has_started(node) && states_[node].parts == 0; }
  bool is_done() const { return nodes_left_ == 0 && has_begun_; }
  /// The first node in program order that has started and waits for a call.
  std::optional<Index> first_waiting() const;

 private:
  struct State {
    Index waits = 0;  ///< the dependencies that have not ended
    Index parts = 0;  ///< the node's calls, or its computing, that are not over
  };

  /// A CPU thread or GPU stream. When it is free, it takes the ready node that is first in program
  /// order.
  struct Stream {
    bool is_busy = false;
    std::priority_queue<Index, std::vector<Index>, std::greater<>> ready{};
  };

  RankReplay(Rank rank, const TraceGraph& graph, Driver& driver);

  void start(Index node);
  void settle();

  Rank rank_;
  const TraceGraph& graph_;
  Driver& driver_;
  std::vector<State> states_;
  std::vector<Stream> streams_;
  std::vector<Index> ended_;            ///< nodes whose dependents have not yet been updated
  std::vector<Index> changed_streams_;  ///< streams that may have a node to start
  std::size_t nodes_left_;
  bool has_begun_ = false;
};

}  // namespace weft
