#pragma once

#include <deque>
#include <optional>
#include <vector>

#include <weft/link/framing.hpp>
#include <weft/transport/reliable.hpp>

namespace weft {

/// The poster's own number for a message.
using RequestId = std::uint64_t;

/// The send side of a queue pair: cuts its messages into packets, in order, and keeps each reliable
/// message until it is acknowledged.
class SendQueue {
 public:
  struct Emission {
    Packet packet;  ///< its kind, sizes, destination, group and sequence number
    bool is_repeat = false;
    std::optional<RequestId> finishes{};  ///< set the first time that a message's last packet goes
  };

  /// The framing must outlive the queue.
  SendQueue(const Framing& framing, const ReliabilityConfig& reliability)
      : framing_(framing), requester_(reliability) {}

  void post(const Message& message, RequestId id);

  bool has_packet() const { return requester_.has_packet(); }
  Bytes next_frame_bytes() const;
  Emission emit(Picoseconds now);

  /// Takes an acknowledgement or a NAK, and adds the messages that it completes to `completed`.
  void on_response(const Packet& response, Picoseconds now, std::vector<RequestId>& completed);

  Picoseconds deadline() const { return requester_.deadline(); }

  /// To be called at the deadline. False if the retries are used up.
  bool on_timeout();

  /// The messages that have not completed.
  std::vector<RequestId> unfinished() const;

 private:
  struct Request {
    Message message;
    RequestId id;
    std::int64_t first_packet;
    std::int64_t end_packet;
  };

  void find_next_request();

  const Framing& framing_;
  Requester requester_;
  std::deque<Request> requests_;
  std::size_t sending_ = 0;  ///< the request that holds the next packet
};

}  // namespace weft
