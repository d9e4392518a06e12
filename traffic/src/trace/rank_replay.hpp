#pragma once

#include <queue>

#include "trace_calls.hpp"

namespace weft {

/// One rank's way through its graph. It decides what starts, and keeps no time.
class RankReplay {
 public:
  using Index = TraceNode::Index;

  /// It may not call the replay back before it has returned.
  class Driver {
   public:
    /// It must `complete` the node after its `compute_ps`.
    virtual void start_computing(Rank rank, Index node) = 0;
    /// The node's dependencies have ended, so the rank may make its calls.
    virtual void start_communicating(Rank rank, Index node) = 0;
    virtual void on_node_ended(Rank /*rank*/, Index /*node*/) {}

   protected:
    ~Driver() = default;
  };

  /// A replay for each rank. The trace and the driver must outlive them.
  static std::vector<RankReplay> of_all(const ExecutionTrace& trace, const TraceCalls& calls,
                                        Driver& driver);

  void begin();
  /// The node's computing is over, or one of its calls. A receive's may be over before it starts.
  void complete(Index node);

  bool has_started(Index node) const { return has_begun_ && states_[node].waits == 0; }
  bool has_ended(Index node) const { return has_started(node) && states_[node].parts == 0; }
  bool is_done() const { return nodes_left_ == 0 && has_begun_; }
  /// The first node in program order that has started and waits for a call.
  std::optional<Index> first_waiting() const;

 private:
  struct State {
    Index waits = 0;  ///< for dependencies
    Index parts = 0;  ///< its calls, or its computing, that are not over
  };

  /// Of the nodes that could take it, the first in program order does.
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
  std::vector<Index> ended_;            ///< nodes whose dependents have not been told
  std::vector<Index> changed_streams_;  ///< which may have a node to start
  std::size_t nodes_left_;
  bool has_begun_ = false;
};

}  // namespace weft
