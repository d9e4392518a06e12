#pragma once

#include <functional>
#include <unordered_map>

#include <weft/hca/dma_engine.hpp>

namespace weft {

/// A request on its way from a host's software to its adapter.
struct Posting {
  QueuePairNumber queue_pair = 0;
  QueuePairListener* listener = nullptr;
  WorkRequest work{};
  Timeline timeline{};
};

/// Takes requests, in order, through the staging copy, the CPU, the doorbell and the descriptor
/// fetch. It schedules no events, so its owner must call `advance` at `next_due`.
class PostPath {
 public:
  /// `is_idle` returns true if a queue pair has no request in the adapter. `deliver` passes a
  /// request to its queue pair.
  PostPath(DmaEngine& engine, std::function<bool(QueuePairNumber)> is_idle,
           std::function<void(Posting)> deliver)
      : engine_(engine), is_idle_(std::move(is_idle)), deliver_(std::move(deliver)) {}

  void post(Posting posting, Picoseconds now);

  /// Rings the doorbell now, for descriptors that a user's CPU model has already written.
  void ring(std::vector<Posting> postings, Picoseconds now);

  void advance(Picoseconds now);
  Picoseconds next_due() const;

 private:
  struct Waiting {
    Posting posting;
    Picoseconds due_ps = 0;
  };

  /// Requests of one queue pair that share a doorbell.
  struct Batch {
    std::vector<Posting> postings;
    Bytes descriptor_bytes = 0;
    bool goes_with_doorbell = false;
    Picoseconds due_ps = 0;
  };

  void post_next_batch(Picoseconds now);
  void send_doorbell(std::vector<Posting> postings, Picoseconds time, Picoseconds now);
  void answer_doorbell(Batch batch, Picoseconds now);

  DmaEngine& engine_;
  std::function<bool(QueuePairNumber)> is_idle_;
  std::function<void(Posting)> deliver_;
  Picoseconds cpu_free_ps_ = 0;
  Fifo<Waiting> waiting_;
  Fifo<Batch> ringing_;
  Fifo<Batch> fetching_;
  /// the descriptor fetches in progress
  std::unordered_map<QueuePairNumber, std::int64_t> fetches_;
};

}  // namespace weft
