#pragma once

#include <weft/base/fifo.hpp>
#include <weft/transport/transport.hpp>

namespace weft::uet {

/// The messages that one end sends: its host's requests, and its responses to the peer's reads.
/// Each has a serial number and a run of packet indices. They may end in any order.
class Outbox {
 public:
  struct Item {
    WorkRequest work;
    Timeline timeline;
    std::int64_t first_index = 0;
    std::int64_t end_index = 0;
    /// Its packets that are not yet acknowledged, and for a read its data.
    std::int64_t awaited = 0;
    std::int64_t sends_before = 0;
    bool is_response = false;
  };

  /// The context must outlive it.
  Outbox(const TransportContext& context, DeliveryMode mode)
      : context_(context), mode_(mode), end_index_(context.reliability.first_index) {}

  /// A read beyond `hca.outstanding_reads` waits, and so do the requests behind it.
  void append(WorkRequest work, const Timeline& timeline);
  /// For a read that the peer has asked for.
  void append_response(const MessageHeader& read, SourceId group);

  bool has_requests() const { return requests_ > 0; }
  bool has_reads() const { return reads_ > 0; }
  bool is_at_read_limit() const { return !held_.empty(); }
  /// About what is still to be sent for the first time.
  std::int64_t packets_from(std::int64_t index) const { return end_index_ - index; }
  Bytes unsent_payload_bytes() const { return unsent_bytes_; }

  /// The message of the first packet that has never been sent.
  std::int64_t sending_serial() const { return sending_; }
  /// True if that packet, which has this index, exists and may go.
  bool has_new_packet(std::int64_t index) const;
  /// Null if it has ended.
  Item* find(std::int64_t serial);
  std::int64_t serial_with(std::uint32_t low_bits) const;

  /// The kind and the sizes of one of a message's packets.
  Packet shape(std::int64_t serial, std::int64_t index) const;
  /// The whole of it, but for its addresses and the delivery sublayer's fields.
  TxDescriptor emit(std::int64_t serial, std::int64_t index, bool is_new);

  /// One of the things that a message awaits has come. Gives the completion of a request that has
  /// then ended.
  std::optional<Completion> note_answer(std::int64_t serial);
  /// Ends every request. One gets `status`: this one if it is there, or else the oldest.
  std::vector<Completion> flush(std::int64_t serial, Completion::Status status);

 private:
  const Item& at(std::int64_t serial) const {
    return items_[static_cast<std::size_t>(serial - first_serial_)];
  }
  bool is_idempotent() const { return mode_ == DeliveryMode::kIdempotent; }
  /// An idempotent receiver cannot tell when it has a whole message. So one that is to be told gets
  /// an empty write, once all the others are answered.
  bool ends_in_notice(const WorkRequest& work) const {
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
  PayloadPtr sending_block_;  ///< which that message's packets share
  Bytes unsent_bytes_ = 0;
  Fifo<Item> held_;
  std::int64_t requests_ = 0;  ///< that have not ended
  std::int64_t reads_ = 0;     ///< likewise, of those that are not held
  std::int64_t sends_ = 0;     ///< ever
};

}  // namespace weft::uet
