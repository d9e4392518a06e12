#pragma once

#include <memory>
#include <optional>

#include <weft/base/fifo.hpp>
#include <weft/base/prefetch.hpp>
#include <weft/transport/endpoint.hpp>
#include <weft/transport/requester.hpp>
#include <weft/transport/work_request.hpp>
#include <weft/wire/framing.hpp>
#include <weft/wire/payload.hpp>

namespace weft {

/// The requester's side of a queue pair. It divides requests into packets, and completes the
/// requests in order.
class SendQueue {
 public:
  struct Request {
    WorkRequest work;
    Timeline timeline;
    std::int64_t first_index = 0;
    std::int64_t end_index = 0;
    Bytes bytes_before = 0;
    std::int64_t sends_before = 0;
    std::int64_t reads_before = 0;
    std::int64_t responses_writing = 0;  ///< read responses accepted but not yet in memory
    Completion::Status status = Completion::Status::kSuccess;
  };

  /// Everything that is passed by reference must outlive the queue.
  SendQueue(const Framing& framing, const ReliabilityConfig& config, ServiceType service,
            PayloadPool& payloads);

  void append(WorkRequest work, const Timeline& timeline);
  bool is_idle() const { return requests_.empty(); }

  bool has_packet() const;
  bool is_at_read_limit() const;
  bool is_repeating() const { return requester_->next() < requester_->frontier(); }
  std::int64_t next_index() const { return requester_->next(); }
  Bytes next_frame_bytes() const;
  /// Makes the next packet. On the first transmission of a request's first and last packets, the
  /// descriptor's cookie is the request's serial number.
  TxDescriptor emit(Picoseconds now);

  /// The total payload of the packets that are done.
  Bytes bytes_done() const;

  /// The payload that is sent and not yet done, counting each packet as full.
  Bytes bytes_in_flight() const {
    return (requester_->frontier() - requester_->done()) * framing_.mtu_bytes;
  }

  /// False for an acknowledgement or a NAK of a packet that was never sent.
  bool is_plausible_answer(const Packet& answer) const {
    const std::int64_t index = requester_->index_of(answer.sequence);
    // Under selective recovery, an acknowledgement may say that nothing has arrived in order yet.
    return service_ == ServiceType::kReliable && index < requester_->frontier() &&
           index >= config_.first_index - 1;
  }
  /// False for a read response that no read asked for, or that has the wrong length.
  bool is_plausible_read_response(const Packet& response) const;

  /// Takes an acknowledgement or any kind of NAK.
  void on_response(const Packet& response, Picoseconds now);

  struct Placement {
    Segments target;
    std::int64_t serial;
  };

  /// Returns where a read response's data goes, or nothing if it is to be discarded. The read
  /// completes only after `on_landed` has been called for each response.
  std::optional<Placement> on_read_response(const Packet& response, Picoseconds now);
  void on_landed(std::int64_t serial) { --find(serial)->responses_writing; }

  /// The tail of a request's last packet has left the port, which completes an unreliable request.
  /// After a change of port, these calls may come out of order.
  void on_tx_done(std::int64_t serial) {
    sent_end_serial_ = std::max(sent_end_serial_, serial + 1);
  }

  Requester& requester() { return *requester_; }
  const Requester& requester() const { return *requester_; }

  /// The request with this serial number, or null once it has completed.
  Request* find(std::int64_t serial);

  /// Marks the request that contains this packet as failed, if it is still queued. It completes
  /// with the error once it is the oldest request.
  void note_error(std::int64_t index, Completion::Status status);
  Completion::Status oldest_status() const {
    return requests_.empty() ? Completion::Status::kSuccess : requests_.front().status;
  }
  bool has_failed() const { return oldest_status() != Completion::Status::kSuccess; }

  bool has_completed() const;
  /// Removes the oldest request, complete or not.
  Request pop();

 private:
  friend struct Prefetcher<SendQueue>;

  std::size_t place_of(std::int64_t index) const;
  Packet packetize(const Request& request, std::int64_t index) const;
  [[gnu::noinline]] void attach_payload(TxDescriptor& descriptor, const Request& request,
                                        std::int64_t index, std::int64_t count);

  const Framing& framing_;
  const ReliabilityConfig& config_;
  PayloadPool& payloads_;
  ServiceType service_;
  std::unique_ptr<Requester> requester_;
  Fifo<Request> requests_;
  std::int64_t end_index_;
  Bytes bytes_appended_ = 0;
  std::int64_t first_serial_ = 0;
  std::int64_t sent_end_serial_ = 0;
  std::int64_t sends_ = 0;
  std::int64_t reads_ = 0;
};

}  // namespace weft
