#include "outbox.hpp"

#include "headers.hpp"

namespace weft::uet {
namespace {

bool asks_for_data(const Outbox::Item& item) {
  return item.work.operation == Operation::kRead && !item.is_response;
}

}  // namespace

void Outbox::append(WorkRequest work, const Timeline& timeline) {
  ++requests_;
  held_.push({std::move(work), timeline});
  admit_held();
}

void Outbox::admit_held() {
  const std::int64_t limit = context_.reliability.outstanding_reads.value_or(kUnlimited);
  while (!held_.empty() && !(asks_for_data(held_.front()) && reads_ >= limit)) push(held_.pop());
}

void Outbox::append_response(const MessageHeader& read, SourceId group) {
  Item item{{read.message_id, Operation::kRead, read.message_bytes}, {}};
  item.work.moves_bytes = read.moves_bytes;
  if (read.moves_bytes) item.work.local = {{read.address, read.message_bytes}};
  item.work.group = group;
  item.is_response = true;
  push(std::move(item));
}

/// An idempotent read sends one request for each packet of data, and the data serves as the
/// acknowledgement.
void Outbox::push(Item item) {
  const bool is_read = asks_for_data(item);
  const bool has_one_request = is_read && !is_idempotent();
  const std::int64_t packets =
      has_one_request ? 1 : std::max<std::int64_t>(1, context_.framing.packets_in(item.work.bytes));
  item.first_index = end_index_;
  item.end_index = end_index_ += packets + (needs_final_write(item.work) ? 1 : 0);
  item.awaited = item.end_index - item.first_index + (has_one_request ? 1 : 0);
  item.sends_before = sends_;
  sends_ += item.work.operation == Operation::kSend ? 1 : 0;
  reads_ += is_read ? 1 : 0;
  unsent_bytes_ += is_read ? Bytes{0} : item.work.bytes;
  items_.push(std::move(item));
}

bool Outbox::has_new_packet(std::int64_t index) const {
  if (index >= end_index_) return false;
  if (!is_idempotent()) return true;
  const Item& item = at(sending_);
  return !needs_final_write(item.work) || index + 1 < item.end_index || item.awaited == 1;
}

Outbox::Item* Outbox::find(std::int64_t serial) {
  const auto place = static_cast<std::size_t>(serial - first_serial_);
  return place < items_.size() && items_[place].awaited > 0 ? &items_[place] : nullptr;
}

std::int64_t Outbox::serial_with(std::uint32_t low_bits) const {
  return unwrap(low_bits, first_serial_);
}

Packet Outbox::shape(std::int64_t serial, std::int64_t index) const {
  const Item& item = at(serial);
  const Framing& framing = context_.framing;
  const std::int64_t place = index - item.first_index;
  Packet packet;
  packet.starts_message = place == 0;
  packet.ends_message = index + 1 == item.end_index;
  packet.opcode = item.is_response                          ? Opcode::kReadResponse
                  : item.work.operation == Operation::kRead ? Opcode::kReadRequest
                  : item.work.operation == Operation::kSend ? Opcode::kSend
                                                            : Opcode::kWrite;
  if (carries_data(packet.opcode)) {
    packet.payload_bytes = static_cast<std::uint16_t>(
        std::clamp<Bytes>(item.work.bytes - place * framing.mtu_bytes, 0, framing.mtu_bytes));
  }
  packet.frame_bytes =
      static_cast<std::uint16_t>(framing.frame_bytes(packet.opcode, packet.payload_bytes, mode_));
  packet.transport_word = wrap(place);
  packet.group = item.work.group;
  return packet;
}

/// A read's message ID is its serial number, which the response carries back.
PayloadPtr Outbox::make_block(const Item& item, std::int64_t serial) const {
  const WorkRequest& work = item.work;
  PayloadPtr block = context_.payloads.make();
  block.edit().header = {asks_for_data(item) ? static_cast<RequestId>(serial) : work.id,
                         work.bytes,
                         0,
                         work.remote_address,
                         item.sends_before,
                         0,
                         work.moves_bytes,
                         work.tells_receiver};
  return block;
}

TxDescriptor Outbox::emit(std::int64_t serial, std::int64_t index, bool is_new) {
  const Item& item = at(serial);
  const WorkRequest& work = item.work;
  TxDescriptor descriptor{shape(serial, index)};
  Packet& packet = descriptor.packet;
  if (!is_new) {
    if (!item.is_response) descriptor.repeat_of = work.id;
    packet.payload = make_block(item, serial);
  } else {
    if (packet.starts_message) sending_block_ = make_block(item, serial);
    packet.payload = packet.ends_message ? std::move(sending_block_) : sending_block_;
    sending_ += packet.ends_message ? 1 : 0;
    unsent_bytes_ -= packet.payload_bytes;
    if (!item.is_response && (packet.starts_message || packet.ends_message))
      descriptor.cookie = serial;
  }
  if (packet.payload_bytes == 0) return descriptor;

  const Bytes offset = (index - item.first_index) * context_.framing.mtu_bytes;
  descriptor.fetches_payload = !work.is_inline;
  if (!work.local.empty() && work.inline_data.empty())
    descriptor.source = slice(work.local, offset, packet.payload_bytes);
  if (!work.moves_bytes) return descriptor;
  std::vector<std::uint8_t>& bytes = packet.payload.edit().bytes;
  bytes.resize(packet.payload_bytes);
  if (!work.inline_data.empty())
    std::copy_n(work.inline_data.begin() + offset, bytes.size(), bytes.begin());
  return descriptor;
}

std::optional<Completion> Outbox::note_answer(std::int64_t serial) {
  Item* item = find(serial);
  if (item == nullptr || --item->awaited > 0) return std::nullopt;
  std::optional<Completion> completion;
  if (!item->is_response) {
    completion = completion_of(item->work, 0, item->timeline, Completion::Status::kSuccess);
    --requests_;
    reads_ -= asks_for_data(*item) ? 1 : 0;
  }
  for (; !items_.empty() && items_.front().awaited == 0; ++first_serial_) items_.pop();
  admit_held();
  return completion;
}

std::vector<Completion> Outbox::flush(std::int64_t serial, Completion::Status status) {
  std::vector<Completion> completions;
  std::size_t culprit = 0;
  const auto end = [&](const Item& item) {
    completions.push_back(completion_of(item.work, 0, item.timeline, Completion::Status::kFlushed));
  };
  for (; !items_.empty(); ++first_serial_) {
    const Item item = items_.pop();
    if (item.awaited == 0 || item.is_response) continue;
    if (first_serial_ == serial) culprit = completions.size();
    end(item);
  }
  while (!held_.empty()) end(held_.pop());
  if (!completions.empty()) completions[culprit].status = status;
  requests_ = reads_ = 0;
  return completions;
}

}  // namespace weft::uet
