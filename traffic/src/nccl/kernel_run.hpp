#pragma once

#include <weft/traffic/collective_library.hpp>

#include "cluster.hpp"
#include "gpu.hpp"
#include "route.hpp"

namespace weft::nccl {

/// What a communicator has for all of its calls.
struct Group {
  Cluster cluster;
  std::vector<Gpu*> gpus{};      ///< by rank
  std::vector<Gpu*> adapters{};  ///< by rank: of the host whose adapter it uses
};

/// What every call has: a kernel to launch, a serial engine for each channel of each GPU, and the
/// proxies that post for them.
class KernelRun : public CollectiveRun {
 public:
  void begin(Rank rank) final;
  void on_sent(Rank sender, const Message& message) final;
  void on_received(Rank receiver, const Message& message) final;

 protected:
  /// The derived class's own number for whatever a message concerns.
  using Subject = std::uint64_t;

  /// Joins the pieces of a connection's slices, which keep their order only on each queue pair.
  class Pieces {
   public:
    /// Returns true if that completes a slice.
    bool add(std::int64_t queue_pair, std::int64_t queue_pairs);

   private:
    std::array<std::uint8_t, kMostQueuePairs> ahead_{};
  };

  /// A slice's turn on a channel.
  struct Pass {
    Rank rank;
    std::int64_t channel;
    Protocol protocol;
    Bytes bytes;
    std::int64_t copies;  ///< that it sends
    bool feeds_adapter;
    /// That share the channel, and so hide each other's fences.
    std::int64_t workers;
  };

  struct Booking {
    Picoseconds start_ps;
    Picoseconds end_ps;  ///< after the fence
  };

  /// What it refers to outlives it.
  KernelRun(Setup setup, const Terms& terms, const Group& group, std::int64_t channels);

  /// The rank has made its call, so its proxy can act. Returns the peers that it pays for.
  virtual std::int64_t prepare(Rank rank) = 0;
  /// True if that work is the CPU's, and so holds up the thread's other GPUs.
  virtual bool issues_each_peer() const { return false; }
  virtual void on_launched(Rank rank) = 0;
  /// A message of `copy` has landed.
  virtual void on_copied(Subject subject) = 0;
  /// A message of `post_slice` or `post_operand` has gone out, or has landed. Of those of one slice
  /// it hears `messages_a_slice`, one on each queue pair.
  virtual void on_piece_sent(Subject subject, std::int64_t queue_pair) = 0;
  virtual void on_piece_landed(Subject subject, std::int64_t queue_pair) = 0;
  /// The receiver has made room for one more slice.
  virtual void on_cleared(Subject subject) = 0;

  const Terms& terms() const { return terms_; }
  const Cluster& cluster() const { return group_.cluster; }
  Gpu& gpu_of(Rank rank) const { return *group_.gpus[rank]; }
  Picoseconds now(Rank rank) const { return host_of(rank).runtime->now(); }
  bool is_launched(Rank rank) const { return ranks_[rank].is_launched; }
  std::int64_t messages_a_slice() const { return terms_.queue_pairs; }

  Booking book(const Pass& pass);
  /// Over NVLink, now.
  void copy(Rank sender, Rank receiver, Bytes bytes, Subject subject,
            NvlinkLeg leg = NvlinkLeg::kGpuToGpu);
  /// When the proxy comes to it. Its `messages_a_slice` flows must have been counted as unsent.
  void post_slice(const Route& route, Bytes payload_bytes, Protocol protocol, Subject subject);
  /// Likewise, into a rail's aggregation tree, as one flow.
  void post_operand(Rank rank, Rank rail, Bytes bytes, Subject subject);
  /// Tells the sender where a slice may go.
  void post_clearance(const Route& route, Subject subject);
  void count_moved(Rank rank, Bytes payload_bytes) {
    setup().seats[rank].moved_bytes += payload_bytes;
  }
  /// The rank's kernel has done its work.
  void conclude(Rank rank);

 private:
  enum Kind : std::uint8_t { kCopy, kPiece, kUnheard, kClearance, kKinds };

  struct RankState {
    bool is_launched = false;
    Picoseconds issued_ps = 0;
  };

  Message envelope(Rank sender, Rank receiver, Kind kind, Subject subject) const;
  void start_flow(Rank rank, Message message, Bytes payload_bytes);
  template <class Call>
  void when_proxy_is_free(Rank rank, Call call);

  const Terms& terms_;
  const Group& group_;
  std::int64_t channels_;
  std::vector<RankState> ranks_;
  std::vector<SerialResource> engines_;  ///< by rank, and then channel
};

}  // namespace weft::nccl
