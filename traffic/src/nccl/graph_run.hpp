#pragma once

#include <weft/base/fifo.hpp>

#include "graph.hpp"
#include "kernel_run.hpp"

namespace weft::nccl {

/// Runs a Graph message by message. A worker's step waits for a slice from each input and a free
/// slot in each output. It then takes its turn on the channel's engine. The step ends when the
/// engine is done and the step's NVLink copies have arrived.
class GraphRun final : public KernelRun {
 public:
  GraphRun(Setup setup, const Terms& terms, const Group& group, const Method& method);

  bool uses_trees() const override;

 private:
  using Id = Graph::Id;
  using Way = Graph::Way;

  struct WorkerState {
    std::int64_t steps_done = 0;
    std::int64_t received = 0;
    std::int64_t sent = 0;
    bool is_in_step = false;
    Graph::Step step{};
    int awaited = 0;  ///< how many of the engine's turn and the copies have not ended
  };

  /// Counts, for each slice, how many of several parties have finished with it. Each party takes
  /// the slices in order.
  struct Quorum {
    /// Returns true if this was the last party for the slice.
    bool add(std::int64_t slice, std::size_t parties);

    std::array<std::uint16_t, kSlots> counts{};
  };

  /// For a connection between servers, different threads touch the two halves of this state.
  struct ConnectionState {
    // The senders' half.
    std::int64_t freed = 0;
    std::int64_t clearances = 0;  ///< received and not yet used
    Pieces sent{};
    Fifo<Bytes> unposted{};
    Quorum giving{};
    // The receivers' half.
    std::int64_t begun = 0;  ///< slices whose first flags can be seen
    std::int64_t arrived = 0;
    Pieces landed{};
    Quorum taking{};
  };

  /// An aggregation tree takes the slices of its channels in round robin, because every member must
  /// post them in the same order.
  struct TreeTurns {
    std::vector<Id> connections{};
    std::size_t next = 0;
    Bytes posted_bytes = 0;     ///< the part of the next slice that has been posted
    Fifo<Bytes> outstanding{};  ///< for each operation, the bytes of its slice that come after it
  };

  struct RankState {
    std::vector<Id> workers{};
    std::size_t workers_done = 0;
    std::int64_t unsent_pieces = 0;
    TreeTurns tree{};
  };

  std::int64_t prepare(Rank rank) override;
  void on_launched(Rank rank) override;
  void on_copied(Subject subject) override;
  void on_piece_sent(Subject subject, std::int64_t queue_pair) override;
  void on_piece_landed(Subject subject, std::int64_t queue_pair) override;
  void on_cleared(Subject subject) override;

  const Graph::Worker& worker(Id id) const { return graph_.workers()[id]; }
  const Graph::Connection& connection(Id id) const { return graph_.connections()[id]; }
  const ProtocolTerms& protocol() const { return terms().protocols.of(method_.protocol); }
  bool streams(Id id) const { return graph_.streams(connection(id)); }
  Route route_of(Id id) const { return graph_.route_of(connection(id)); }

  void advance(Id id);
  bool can_start(Id id, const Graph::Step& step) const;
  void start_step(Id id, const Graph::Step& step);
  void start_copies(Id id);
  void end_step(Id id);
  void free_slot(Id id, std::int64_t slice);
  void hand_over(Id id, std::int64_t slice, Bytes bytes);
  void arrive_after(Id id, Picoseconds latency_ps);
  void post_cleared(Id id);
  void post_operands(Rank rank);
  void conclude_if_done(Rank rank);

  Method method_;
  Graph graph_;
  std::vector<WorkerState> workers_;
  std::vector<ConnectionState> connections_;
  std::vector<RankState> ranks_;
};

}  // namespace weft::nccl
