#include <algorithm>
#include <utility>

#include <weft/transport/detail/send_queue.hpp>
#include <weft/wire/rdma_fields.hpp>

namespace weft {

SendQueue::SendQueue(const Framing& framing, const ReliabilityConfig& config, ServiceType service,
                     PayloadPool& payloads)
    : framing_(framing),
      config_(config),
      payloads_(payloads),
      service_(service),
      requester_(service == ServiceType::kReliable ? Requester::make(config)
                                                   : make_go_back_n(config)),
      end_index_(config.first_index) {}

void SendQueue::append(WorkRequest work, const Timeline& timeline) {
  const std::int64_t first_index = end_index_;
  const Operation operation = work.operation;
  end_index_ += framing_.packets_in(work.bytes);
  const Bytes bytes_before = std::exchange(bytes_appended_, bytes_appended_ + work.bytes);
  requests_.push(
      {std::move(work), timeline, first_index, end_index_, bytes_before, sends_, reads_});
  sends_ += operation == Operation::kSend ? 1 : 0;
  reads_ += operation == Operation::kRead ? 1 : 0;
}

bool SendQueue::has_packet() const {
  const std::int64_t index = requester_->next();
  return index < end_index_ && index - requester_->done() < kSequenceWindow && !is_at_read_limit();
}

bool SendQueue::is_at_read_limit() const {
  if (reads_ == 0 || !config_.outstanding_reads || requester_->next() >= end_index_) return false;
  const Request& request = requests_[place_of(requester_->next())];
  return request.work.operation == Operation::kRead &&
         request.reads_before - requests_.front().reads_before >= *config_.outstanding_reads;
}

Bytes SendQueue::next_frame_bytes() const {
  const std::int64_t index = requester_->next();
  return packetize(requests_[place_of(index)], index).frame_bytes;
}

TxDescriptor SendQueue::emit(Picoseconds now) {
  const std::int64_t index = requester_->next();
  const std::size_t place = place_of(index);
  const Request& request = requests_[place];
  const WorkRequest& work = request.work;
  const bool is_read = work.operation == Operation::kRead;
  const std::int64_t count = is_read ? requester_->run_length(request.end_index) : 1;

  TxDescriptor descriptor{packetize(request, index)};
  Packet& packet = descriptor.packet;
  const Requester::Sent sent = is_read ? requester_->send_read_request(count, now)
                                       : requester_->send(packet.ends_message, now);
  packet.sequence = wrap_sequence(index);
  packet.group = work.group;
  packet.destination = work.destination;
  packet.queue_pair = work.destination_queue_pair;
  if (service_ == ServiceType::kReliable) {
    packet.wants_ack = sent.wants_ack;
  } else {  // unreliable packets are never acknowledged, so this one is done
    requester_->on_ack({wrap_sequence(index + 1)}, now);
  }

  if (sent.is_repeat) descriptor.repeat_of = work.id;
  descriptor.fetches_payload = !is_read && !work.is_inline;
  if (!sent.is_repeat && (packet.starts_message || packet.ends_message)) {
    descriptor.cookie = first_serial_ + static_cast<std::int64_t>(place);
  }
  if (!is_read && !work.local.empty() && work.inline_data.empty()) {
    descriptor.source =
        slice(work.local, (index - request.first_index) * framing_.mtu_bytes, packet.payload_bytes);
  }
  if (work.moves_bytes || (work.tells_receiver && packet.ends_message) ||
      work.operation != Operation::kWrite) {
    attach_payload(descriptor, request, index, count);
  }
  return descriptor;
}

Bytes SendQueue::bytes_done() const {
  const std::int64_t done = requester_->done();
  if (done >= end_index_) return bytes_appended_;
  const Request& request = requests_[place_of(done)];
  return request.bytes_before + (done - request.first_index) * framing_.mtu_bytes;
}

bool SendQueue::is_plausible_read_response(const Packet& response) const {
  const std::int64_t index = requester_->index_of(response.sequence);
  if (!is_plausible_answer(response) || index < config_.first_index) return false;
  if (index < requester_->done()) return true;  // a repeat, whose request may be gone
  const Request& request = requests_[place_of(index)];
  const Bytes bytes_left = request.work.bytes - (index - request.first_index) * framing_.mtu_bytes;
  return request.work.operation == Operation::kRead &&
         (request.work.atomic ? is_atomic_reply(response) && response.moves_bytes()
                              : !is_atomic_reply(response)) &&
         response.payload_bytes == std::min(bytes_left, framing_.mtu_bytes);
}

void SendQueue::on_response(const Packet& response, Picoseconds now) {
  const std::uint32_t answered = answered_sequence(response);
  if (response.opcode == Opcode::kAck) {
    requester_->on_ack({wrap_sequence(response.sequence + 1), answered, response.sent_ps}, now);
  } else if (response.is_access_error) {
    note_error(requester_->index_of(response.sequence), Completion::Status::kRemoteAccessError);
    requester_->on_ack({response.sequence, answered, response.sent_ps}, now);
  } else {
    requester_->on_nak({response.sequence, answered, response.sent_ps}, now);
  }
}

std::optional<SendQueue::Placement> SendQueue::on_read_response(const Packet& response,
                                                                Picoseconds now) {
  const std::int64_t index = requester_->index_of(response.sequence);
  if (!requester_->on_read_response(index, now)) return std::nullopt;
  const std::size_t place = place_of(index);
  Request& request = requests_[place];
  ++request.responses_writing;
  const Bytes offset = (index - request.first_index) * framing_.mtu_bytes;
  return Placement{slice(request.work.local, offset, response.payload_bytes),
                   first_serial_ + static_cast<std::int64_t>(place)};
}

SendQueue::Request* SendQueue::find(std::int64_t serial) {
  const auto place = static_cast<std::size_t>(serial - first_serial_);
  return place < requests_.size() ? &requests_[place] : nullptr;
}

void SendQueue::note_error(std::int64_t index, Completion::Status status) {
  if (!requests_.empty() && index >= requests_.front().first_index && index < end_index_)
    requests_[place_of(index)].status = status;
}

bool SendQueue::has_completed() const {
  if (requests_.empty() || has_failed()) return false;
  if (service_ != ServiceType::kReliable) return first_serial_ < sent_end_serial_;
  return requests_.front().end_index <= requester_->done() &&
         requests_.front().responses_writing == 0;
}

SendQueue::Request SendQueue::pop() {
  ++first_serial_;
  return requests_.pop();
}

std::size_t SendQueue::place_of(std::int64_t index) const {
  std::size_t low = 0;
  for (std::size_t high = requests_.size() - 1; low < high;) {
    const std::size_t middle = (low + high) / 2;
    if (requests_[middle].end_index <= index) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

Packet SendQueue::packetize(const Request& request, std::int64_t index) const {
  const WorkRequest& work = request.work;
  if (work.operation != Operation::kRead) {
    return framing_.packet_of(work.operation, service_, work.bytes, index - request.first_index);
  }
  Packet packet = framing_.bare_packet(Opcode::kReadRequest);
  packet.starts_message = packet.ends_message = true;
  if (work.atomic) {
    set_atomic_kind(packet, work.atomic.kind);
    packet.frame_bytes = static_cast<std::uint16_t>(framing_.atomic_request_bytes());
  }
  return packet;
}

void SendQueue::attach_payload(TxDescriptor& descriptor, const Request& request, std::int64_t index,
                               std::int64_t count) {
  const WorkRequest& work = request.work;
  const Bytes offset = (index - request.first_index) * framing_.mtu_bytes;
  descriptor.packet.payload = payloads_.make();
  PayloadBlock& block = descriptor.packet.payload.edit();
  block.header = {work.id,
                  work.bytes,
                  offset,
                  work.remote_address,
                  request.sends_before,
                  count,
                  work.moves_bytes,
                  work.tells_receiver};
  if (work.atomic) {
    block.header.atomic = work.atomic;
    block.header.open_packets = static_cast<std::uint32_t>(index - requester_->done());
  } else if (work.operation == Operation::kRead) {
    set_dma_length(descriptor.packet, std::min(work.bytes - offset, count * framing_.mtu_bytes));
  }
  if (work.moves_bytes) block.bytes.resize(descriptor.packet.payload_bytes);
  if (!work.inline_data.empty())
    std::copy_n(work.inline_data.begin() + offset, block.bytes.size(), block.bytes.begin());
}

}  // namespace weft
