#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include <weft/wire/packet.hpp>

namespace weft {

/// The number that the poster of a request has chosen for it.
using RequestId = std::uint64_t;

/// A contiguous range of a host's memory.
struct Segment {
  std::uint64_t address = 0;
  Bytes bytes = 0;
};

using Segments = std::vector<Segment>;

/// The size of all the segments together.
inline Bytes total_bytes_of(const Segments& segments) {
  Bytes bytes = 0;
  for (const Segment& segment : segments) bytes += segment.bytes;
  return bytes;
}

/// Treats the segments as one buffer, and returns the pieces that hold `bytes` bytes from `offset`
/// on.
inline Segments slice(const Segments& segments, Bytes offset, Bytes bytes) {
  Segments pieces;
  for (const Segment& segment : segments) {
    const Bytes taken = std::min(segment.bytes - offset, bytes);
    if (taken > 0) {
      pieces.push_back({segment.address + static_cast<std::uint64_t>(offset), taken});
      bytes -= taken;
    }
    offset = std::max<Bytes>(0, offset - segment.bytes);
  }
  return pieces;
}

/// A request that a host posts to a send queue.
struct WorkRequest {
  RequestId id = 0;
  Operation operation = Operation::kWrite;
  Bytes bytes = 0;
  /// The local memory that the data is gathered from or, for a read, scattered to. Empty means one
  /// segment.
  Segments local{};
  /// The address in the responder's memory. A send uses it only if the receiver posts no buffers of
  /// its own.
  std::uint64_t remote_address = 0;
  bool moves_bytes = false;
  bool is_inline = false;
  std::vector<std::uint8_t> inline_data{};  ///< if empty, inline bytes are read from `local`
  bool tells_receiver = false;
  SourceId group = kNoSource;
  /// The destination host and queue pair, for a datagram.
  HostId destination = 0;
  QueuePairNumber destination_queue_pair = 0;
  /// True if the receiver is notified only so that the model can check the data. The notification
  /// must then add no packet.
  bool is_only_checked = false;
  /// Makes a read into an atomic. The read must be of one word and move real bytes, and the
  /// transport must have `has_atomics`.
  Atomic atomic{};
};

/// A buffer that a host posts to a receive queue.
struct ReceiveRequest {
  RequestId id = 0;
  Segments local{};
};

/// The stages of a request at its sender. Each stage ends where the next begins.
enum class Stage : std::uint8_t {
  kPost,
  kDoorbell,
  kDescriptor,
  kSchedule,
  kDmaRead,
  kSend,
  kNetwork,
  kCompletion,
};

/// When a request started, and when each of its stages ended.
class Timeline {
 public:
  static constexpr std::size_t kStages = 8;

  Timeline() = default;
  explicit Timeline(Picoseconds start_ps) { ends_ps_.fill(start_ps); }

  /// Records the end of a stage. Stages that were skipped take no time.
  void end(Stage stage, Picoseconds time) {
    for (std::size_t i = static_cast<std::size_t>(stage) + 1; i <= kStages; ++i) {
      ends_ps_[i] = std::max(ends_ps_[i], time);
    }
  }

  Picoseconds end_of(Stage stage) const { return ends_ps_[static_cast<std::size_t>(stage) + 1]; }

  /// A copy in which the stages after this one take no time.
  Timeline until(Stage stage) const {
    Timeline shorter = *this;
    for (Picoseconds& end_ps : shorter.ends_ps_) end_ps = std::min(end_ps, end_of(stage));
    return shorter;
  }

  Picoseconds duration(std::size_t stage) const { return ends_ps_[stage + 1] - ends_ps_[stage]; }

 private:
  std::array<Picoseconds, kStages + 1> ends_ps_{};
};

/// What has delayed the sending of a request.
struct SendTally {
  std::int64_t repeats = 0;      ///< retransmitted packets
  Picoseconds throttled_ps = 0;  ///< the queue pair's throttled time since its last completion
};

/// An entry of a completion queue.
struct Completion {
  /// Whether the entry is for a message that was sent or received.
  enum class Kind : std::uint8_t {
    kSent,      ///< a request of this host has finished
    kReceived,  ///< a message from another host has been written here
  };

  /// How the request ended.
  enum class Status : std::uint8_t {
    kSuccess,
    kOutOfRetries,
    kReceiverNotReady,   ///< out of retries after receiver-not-ready NAKs
    kFlushed,            ///< an earlier request of the queue pair failed
    kTooLong,            ///< a send did not fit its receive buffer, and was truncated
    kLocalAccessError,   ///< this host's memory refused a read or a write
    kRemoteAccessError,  ///< the remote host's memory refused
  };

  /// The request's ID. For a received message, it is the ID of the receive request that was used,
  /// or else the sender's ID.
  RequestId id = 0;
  Kind kind = Kind::kSent;
  Status status = Status::kSuccess;
  Operation operation = Operation::kWrite;
  QueuePairNumber queue_pair = 0;
  Bytes bytes = 0;
  Timeline timeline{};
  /// Only for a sent request. Unset if the adapter keeps no tally.
  std::optional<SendTally> tally{};
};

/// Makes the completion of a sent request.
inline Completion completion_of(const WorkRequest& work, QueuePairNumber queue_pair,
                                const Timeline& timeline, Completion::Status status) {
  return {work.id, Completion::Kind::kSent, status, work.operation, queue_pair, work.bytes,
          timeline};
}

/// The contents of a host's memory. Accesses take no simulated time, because the DMA engine models
/// their timing separately.
class HostMemory {
 public:
  virtual ~HostMemory() = default;
  virtual void read(const Segment& from, std::uint8_t* data) = 0;
  virtual void write(const Segment& to, const std::uint8_t* data) = 0;
  /// True if a peer's request may access these bytes.
  virtual bool is_registered(const Segment& /*segment*/) const { return true; }
};

/// The host software behind a queue pair. It may post requests and close queue pairs from inside
/// these calls.
class QueuePairListener {
 public:
  virtual ~QueuePairListener() = default;

  /// The first transmission of a request's last packet has started.
  virtual void on_sent(RequestId /*id*/, Picoseconds /*now*/) {}

  virtual void on_completion(const Completion& completion, Picoseconds now) = 0;
};

}  // namespace weft
