#pragma once

#include <weft/base/fifo.hpp>
#include <weft/transport/transport.hpp>

namespace weft::uet {

/// The messages that one end of a connection sends: its host's requests, and its responses to the
/// peer's reads. Each message has a serial number and a range of packet indices. Messages may
/// finish in any order.
class Outbox {
 public:
  struct Item {
    WorkRequest work;
    Timeline timeline;
    std::int64_t first_index = 0;
    std::int64_t end_index = 0;
    /// The number of its packets that are not yet acknowledged, plus one while a read waits for its
    /// data.
    std::int64_t awaited = 0;
    std::int64_t sends_before = 0;
    bool is_response = false;
  };

  /// The context must outlive this object.
  Outbox(const TransportContext& context, DeliveryMode mode)
      : context_(context), mode_(mode), end_index_(context.reliability.first_index) {}

  /// Adds a request. A read that exceeds `hca.outstanding_reads` is held, and so are the requests
  /// behind it.
  void append(WorkRequest work, const Timeline& timeline);
  /// Adds the response to a read that the peer has requested.
  void append_response(const MessageHeader& read, SourceId group);

  bool has_requests() const { return requests_ > 0; }
  bool has_reads() const { return reads_ > 0; }
  bool is_at_read_limit() const { return !held_.empty(); }
  /// The number of packets from this index to the end of the last message that is not held.
  std::int64_t packets_from(std::int64_t index) const { return end_index_ - index; }
  Bytes unsent_payload_bytes() const { return unsent_bytes_; }

  /// The serial number of the message that contains the first packet that has never been sent.
  std::int64_t sending_serial() const { return sending_; }
  /// True if the first unsent packet, whose index is given, exists and may be sent.
  bool has_new_packet(std::int64_t index) const;
  /// The message with this serial number, or null if it has finished.
  Item* find(std::int64_t serial);
  std::int64_t serial_with(std::uint32_t low_bits) const;

  /// One of a message's packets, with its opcode and sizes but no payload block.
  Packet shape(std::int64_t serial, std::int64_t index) const;
  /// Makes the complete packet, except for its addresses and the delivery sublayer's fields.
  TxDescriptor emit(std::int64_t serial, std::int64_t index, bool is_new);

  /// Records one acknowledgement, or a read's data, for a message. If that finishes a request,
  /// returns its completion.
  std::optional<Completion> note_answer(std::int64_t serial);
  /// Ends every request as flushed, except for one that gets `status`. That is the request with
  /// this serial number, or else the oldest.
  std::vector<Completion> flush(std::int64_t serial, Completion::Status status);

 private:
  const Item& at(std::int64_t serial) const {
    return items_[static_cast<std::size_t>(serial - first_serial_)];
  }
  bool is_idempotent() const { return mode_ == DeliveryMode::kIdempotent; }
  /// True if an empty write must follow the message. An idempotent receiver cannot tell when a
  /// message is complete. If it is to be notified, it gets the empty write once all the other
  /// packets are acknowledged.
  bool needs_final_write(const WorkRequest& work) const {
    return is_idempotent() && work.tells_receiver && !work.is_only_checked &&
           work.operation == Operation::kWrite;
  }
  void push(Item item);
  void admit_held();
  PayloadPtr make_block(const Item& item, std::int64_t serial) const;

  const TransportContext& context_;
  DeliveryMode mode_;
  Fifo<Item> items_;
  std::int64_t first_serial_ = 0;
  std::int64_t sending_ = 0;
  std::int64_t end_index_;
  PayloadPtr sending_block_;  ///< shared by the packets of the message being sent
  Bytes unsent_bytes_ = 0;
  Fifo<Item> held_;
  std::int64_t requests_ = 0;  ///< requests that have not finished
  std::int64_t reads_ = 0;     ///< reads that have not finished, and are not held
  std::int64_t sends_ = 0;     ///< all sends so far
};

}  // namespace weft::uet
