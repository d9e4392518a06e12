#pragma once

#include <weft/traffic/collective_library.hpp>

#include "cluster.hpp"
#include "gpu.hpp"
#include "route.hpp"

namespace weft::nccl {

/// The state that all calls of one communicator share.
struct Group {
  Cluster cluster;
  std::vector<Gpu*> gpus{};      ///< by rank
  std::vector<Gpu*> adapters{};  ///< by rank: the GPU whose adapter that rank uses
};

/// The base class of NCCL's runs. It models what every call has: the launch of a kernel, a serial
/// engine for each channel of each GPU, and the proxy threads that post messages for the channels.
class KernelRun : public CollectiveRun {
 public:
  void begin(Rank rank) final;
  void on_sent(Rank sender, const Message& message) final;
  void on_received(Rank receiver, const Message& message) final;

 protected:
  /// A number that the derived class chooses, to identify what a message is about.
  using Subject = std::uint64_t;

  /// Reassembles the slices of a connection. Each slice has one piece on each queue pair, and
  /// pieces keep their order only within a queue pair.
  class Pieces {
   public:
    /// Counts a piece. Returns true if that piece completes a slice.
    bool add(std::int64_t queue_pair, std::int64_t queue_pairs);

   private:
    std::array<std::uint8_t, kMaxQueuePairs> ahead_{};
  };

  /// A slice's turn on a channel.
  struct Pass {
    Rank rank;
    std::int64_t channel;
    Protocol protocol;
    Bytes bytes;
    std::int64_t copies;  ///< how many copies of the slice the channel sends
    bool feeds_adapter;
    /// How many workers share the channel, and so hide each other's fences.
    std::int64_t workers;
  };

  struct PassTimes {
    Picoseconds start_ps;
    Picoseconds end_ps;  ///< after the fence
  };

  /// The terms and the group must outlive the run.
  KernelRun(Setup setup, const Terms& terms, const Group& group, std::int64_t channels);

  /// Called when a rank has made its call, so that its proxy can act. Returns the number of peers
  /// for which the rank pays `nccl.peer`.
  virtual std::int64_t prepare(Rank rank) = 0;
  /// True if the work for each peer is done by the CPU, and so delays the other GPUs of the same
  /// thread.
  virtual bool issues_each_peer() const { return false; }
  virtual void on_launched(Rank rank) = 0;
  /// Called when a message of `copy` has arrived.
  virtual void on_copied(Subject subject) = 0;
  /// These are called when a message of `post_slice` or `post_operand` has been sent, and when it
  /// has arrived. A slice has `messages_per_slice` such messages, one on each queue pair.
  virtual void on_piece_sent(Subject subject, std::int64_t queue_pair) = 0;
  virtual void on_piece_landed(Subject subject, std::int64_t queue_pair) = 0;
  /// Called when the receiver has made room for one more slice.
  virtual void on_cleared(Subject subject) = 0;

  const Terms& terms() const { return terms_; }
  const Cluster& cluster() const { return group_.cluster; }
  Gpu& gpu_of(Rank rank) const { return *group_.gpus[rank]; }
  Picoseconds now(Rank rank) const { return host_of(rank).runtime->now(); }
  bool is_launched(Rank rank) const { return ranks_[rank].is_launched; }
  std::int64_t messages_per_slice() const { return terms_.queue_pairs; }

  /// Gives a slice its turn on the channel's engine, and returns when that starts and ends.
  PassTimes schedule_pass(const Pass& pass);
  /// Starts a copy over NVLink now.
  void copy(Rank sender, Rank receiver, Bytes bytes, Subject subject,
            NvlinkLeg leg = NvlinkLeg::kGpuToGpu);
  /// Posts a slice when the proxy is free. Its `messages_per_slice` flows must already have been
  /// counted as unsent.
  void post_slice(const Route& route, Bytes payload_bytes, Protocol protocol, Subject subject);
  /// Posts an operand into a rail's aggregation tree when the proxy is free. Its one flow must
  /// already have been counted as unsent.
  void post_operand(Rank rank, Rank rail, Bytes bytes, Subject subject);
  /// Posts a clearance, which is the receiver's message that tells the sender where a slice may go.
  void post_clearance(const Route& route, Subject subject);
  void count_moved(Rank rank, Bytes payload_bytes) {
    setup().memberships[rank].moved_bytes += payload_bytes;
  }
  /// Call this when the rank's kernel has done its work.
  void conclude(Rank rank);

 private:
  enum Kind : std::uint8_t { kCopy, kPiece, kUnnotified, kClearance, kKinds };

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
