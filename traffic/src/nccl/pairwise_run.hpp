#pragma once

#include <unordered_map>

#include "kernel_run.hpp"
#include "pairs.hpp"

namespace weft::nccl {

/// Runs the sends and receives of an all-to-all, or one send, message by message. A rank works on
/// the parts of its transfers in the order of the rounds. It has at most eight parts open per
/// channel in each direction, so its memory does not grow with its peers.
class PairwiseRun final : public KernelRun {
 public:
  PairwiseRun(Setup setup, const Terms& terms, const Group& group, std::int64_t channels);

 private:
  /// One part of a transfer.
  struct Part {
    Rank sender;
    Rank receiver;
    std::int64_t number;

    static Part of(Subject subject);
    Subject subject() const;
  };

  /// What the sender or the receiver knows about a part that it has opened.
  struct End {
    Protocol protocol = Protocol::kSimple;
    Bytes bytes = 0;
    Bytes chunk_bytes = 0;
    std::int64_t channel = 0;
    std::int64_t slices = 0;  ///< 0 until the part is opened
    std::int64_t slices_done = 0;
    bool is_in_step = false;

    Bytes next_bytes() const { return std::min(chunk_bytes, bytes - chunk_bytes * slices_done); }
  };

  struct Sending : End {
    std::int64_t clearances = 0;  ///< these may arrive before the part is opened
    std::int64_t pieces_sent = 0;
    int awaited = 0;  ///< how many of the engine's turn and the copy have not ended
  };

  struct Receiving : End {
    std::int64_t cleared = 0;
    Pieces landed{};
    std::int64_t arrived = 0;
  };

  /// A rank's progress in one direction.
  struct Cursor {
    std::int64_t round = 0;
    std::int64_t part = 0;
    std::int64_t opened = 0;
    std::int64_t closed = 0;
  };

  struct RankState {
    Cursor out{};
    Cursor in{};
    std::unordered_map<Subject, Sending> sendings{};
    std::unordered_map<Subject, Receiving> receivings{};
    std::vector<Subject> before_launch{};  ///< the receivings that were opened before the launch
  };

  std::int64_t prepare(Rank rank) override;
  bool issues_each_peer() const override { return true; }
  void on_launched(Rank rank) override;
  void on_copied(Subject subject) override;
  void on_piece_sent(Subject subject, std::int64_t queue_pair) override;
  void on_piece_landed(Subject subject, std::int64_t queue_pair) override;
  void on_cleared(Subject subject) override;

  bool is_local(const Part& part) const {
    return cluster().are_in_one_server(part.sender, part.receiver);
  }
  Route route_of(const Part& part, bool is_at_last_slice = false) const;
  std::optional<std::pair<Part, End>> open_next(Rank rank, bool is_sender);
  void open_sendings(Rank rank);
  void open_receivings(Rank rank);
  void send_next(const Part& part);
  void close_sending(const Part& part);
  void clear_next(const Part& part, Receiving& state);
  void arrive_after(const Part& part, Picoseconds latency_ps);
  void receive_next(const Part& part);
  void conclude_if_done(Rank rank);

  std::int64_t channels_;
  Pairs pairs_;
  std::vector<RankState> ranks_;
};

}  // namespace weft::nccl
