#include <utility>

#include <weft/transport/detail/receive_queue.hpp>
#include <weft/wire/rdma_fields.hpp>

namespace weft {
namespace {

bool is_send(const Packet& packet) {
  return packet.opcode == Opcode::kSend || packet.opcode == Opcode::kDatagram;
}

[[gnu::noinline]] void echo_telemetry(const Packet& request, Packet& answer,
                                      PayloadPool& payloads) {
  answer.payload = payloads.make();
  answer.payload.edit().transport_header = request.payload->transport_header;
}

}  // namespace

ReceiveQueue::ReceiveQueue(const Framing& framing, const ReliabilityConfig& config,
                           ServiceType service, PayloadPool& payloads,
                           std::optional<std::int64_t> buffers)
    : framing_(framing),
      payloads_(payloads),
      service_(service),
      is_selective_(config.is_selective),
      has_own_buffers_(!buffers),
      responder_(config),
      buffers_end_(buffers.value_or(0)) {}

void ReceiveQueue::post(ReceiveRequest request) {
  posted_.push(std::move(request));
  ++buffers_end_;
}

RxDescriptor ReceiveQueue::receive(const Packet& packet) {
  RxDescriptor reception;
  const std::size_t finished_before = finished_.size();
  if (service_ == ServiceType::kReliable) {
    receive_reliably(packet, reception);
  } else {
    receive_unreliably(packet, reception);
  }
  reception.finished = static_cast<std::uint32_t>(finished_.size() - finished_before);
  return reception;
}

void ReceiveQueue::receive_reliably(const Packet& packet, RxDescriptor& reception) {
  const std::int64_t index = responder_.index_of(packet.sequence);
  const Responder::Verdict verdict = responder_.judge(index);
  reception.is_beyond_gap =
      verdict == Responder::Verdict::kKnownGap || verdict == Responder::Verdict::kNewGap;
  if (verdict == Responder::Verdict::kKnownGap) return;
  if (verdict == Responder::Verdict::kNewGap) {
    reception.answer = answer(Opcode::kNak, packet);
    return;
  }
  const bool is_read = packet.opcode == Opcode::kReadRequest;
  if (is_read) reception.is_atomic = static_cast<bool>(packet.payload->header.atomic);
  const bool had_gap = responder_.has_gap();
  if (verdict == Responder::Verdict::kNew) {
    if (is_out_of_place(packet)) {
      reception.is_malformed = true;
      return;
    }
    const std::int64_t buffer = is_send(packet) ? packet.payload->header.sends_before : 0;
    if (is_send(packet) && buffer >= buffers_end_) {
      responder_.refuse();
      reception.answer = answer(Opcode::kRnrNak, packet);
      return;
    }
    responder_.accept(index, is_read ? packet.payload->header.read_packets : 1);
    is_mid_message_ = !packet.ends_message;
    accept(packet, index, buffer, reception);
  } else if (is_read && index < responder_.expected()) {
    finished_.push(task_of(packet, index)).is_repeat = true;
  }
  // A read needs no acknowledgement, since its responses serve as one, unless a gap delays them.
  // Near a gap, every packet is acknowledged, because the sender needs to know which have arrived.
  const bool is_near_gap = is_selective_ && (had_gap || responder_.has_gap());
  if (is_near_gap || (packet.wants_ack && !is_read))
    reception.answer = answer(Opcode::kAck, packet);
}

/// Checks a new packet on a reliable connection. It is out of place if it starts a message inside
/// another, continues a message that has not started, or is for a receive buffer that has already
/// been used.
bool ReceiveQueue::is_out_of_place(const Packet& packet) const {
  return (packet.starts_message == is_mid_message_ && !is_selective_) ||
         (is_send(packet) && packet.payload->header.sends_before < first_posted_);
}

/// After a gap or a missing receive buffer, the rest of the message is discarded. Reception resumes
/// with the next message.
void ReceiveQueue::receive_unreliably(const Packet& packet, RxDescriptor& reception) {
  const std::int64_t index = responder_.index_of(packet.sequence);
  if (service_ == ServiceType::kUnreliable) {
    if (index < responder_.expected()) return;
    is_mid_message_ = is_mid_message_ && index == responder_.expected();
    responder_.skip_past(index);
  }
  if (packet.starts_message) is_mid_message_ = !is_send(packet) || buffers_used_ < buffers_end_;
  if (!is_mid_message_) return;
  accept(packet, index, buffers_used_, reception);
  if (!packet.ends_message) return;
  is_mid_message_ = false;
  buffers_used_ += is_send(packet) ? 1 : 0;
}

void ReceiveQueue::accept(const Packet& packet, std::int64_t index, std::int64_t buffer,
                          RxDescriptor& reception) {
  reception.is_accepted = true;
  if (packet.payload) {
    const MessageHeader& header = packet.payload->header;
    if (is_send(packet) && has_own_buffers_) {
      const Segments& local = posted_[static_cast<std::size_t>(buffer - first_posted_)].local;
      reception.target = slice(local, header.offset, packet.payload_bytes);
    } else if (header.moves_bytes && carries_data(packet.opcode)) {
      reception.target = {
          {header.address + static_cast<std::uint64_t>(header.offset), packet.payload_bytes}};
    }
  }
  if (packet.ends_message) end_message(packet, index);
  while (!early_.empty() && early_.begin()->first < responder_.expected())
    finish_in_order(early_.extract(early_.begin()).mapped());
}

void ReceiveQueue::end_message(const Packet& packet, std::int64_t index) {
  std::optional<Task> task;
  if (packet.payload && (packet.payload->header.tells_receiver || is_send(packet) ||
                         packet.opcode == Opcode::kReadRequest))
    task = task_of(packet, index);
  if (service_ != ServiceType::kReliable || index < responder_.expected()) {
    finish_in_order(task);
  } else {
    early_.emplace(index, task);
  }
}

void ReceiveQueue::finish_in_order(std::optional<Task> task) {
  ++messages_;
  if (task) finished_.push(*task).message_number = messages_;
}

std::optional<ReceiveQueue::Finished> ReceiveQueue::finish_next() {
  const Task task = finished_.pop();
  const bool is_refused =
      has_access_error() && (service_ != ServiceType::kReliable || task.index >= refused_index_);
  if (task.operation == Operation::kRead) {
    if (!is_refused) atomics_ || task.header.atomic ? serve_among_atomics(task) : serve(task);
    return std::nullopt;
  }
  Finished finished{{task.header.message_id, Completion::Kind::kReceived},
                    task.header.tells_receiver};
  Completion& completion = finished.completion;
  completion.operation = task.operation;
  completion.bytes = task.header.message_bytes;
  if (task.operation == Operation::kSend && !posted_.empty()) {
    const ReceiveRequest request = posted_.pop();
    ++first_posted_;
    completion.id = request.id;
    if (total_bytes_of(request.local) < completion.bytes)
      completion.status = Completion::Status::kTooLong;
    finished.is_wanted = true;
  }
  if (is_refused) completion.status = Completion::Status::kLocalAccessError;
  return finished;
}

void ReceiveQueue::note_access_error(std::uint32_t sequence) {
  refused_index_ = std::min(refused_index_, responder_.index_of(sequence));
}

std::optional<Packet> ReceiveQueue::refusal_of(const Packet& request,
                                               const std::optional<Packet>& usual) const {
  if (service_ != ServiceType::kReliable) return std::nullopt;
  const bool passes =
      usual ? responder_.index_of(usual->sequence) >= refused_index_
            : (request.opcode == Opcode::kReadRequest || is_read_response(request.opcode)) &&
                  responder_.expected() > refused_index_;
  if (!passes) return std::nullopt;
  Packet nak = answer(Opcode::kNak, request);
  nak.sequence = wrap_sequence(refused_index_);
  nak.is_access_error = true;
  return nak;
}

TxDescriptor ReceiveQueue::emit_response() {
  Task& read = reads_.front();
  MessageHeader& header = read.header;
  TxDescriptor descriptor{packetize_response()};
  Packet& packet = descriptor.packet;
  packet.sequence = wrap_sequence(read.index++);
  responses_end_ = std::max(responses_end_, read.index);
  packet.group = read.group;
  packet.transport_word = wrap_sequence(read.message_number);
  descriptor.fetches_payload = !header.atomic;
  if (header.atomic) {
    set_atomic_reply(packet);
    packet.payload = payloads_.make();
    packet.payload.edit().header = header;
    packet.payload.edit().bytes = bytes_of_word(read.original_word);
  } else if (header.moves_bytes) {
    descriptor.source = {
        {header.address + static_cast<std::uint64_t>(header.offset), packet.payload_bytes}};
    packet.payload = payloads_.make();
    packet.payload.edit().header = header;
    packet.payload.edit().bytes.resize(packet.payload_bytes);
  }
  header.offset += packet.payload_bytes;
  if (--header.read_packets == 0) reads_.pop();
  return descriptor;
}

ReceiveQueue::Task ReceiveQueue::task_of(const Packet& packet, std::int64_t index) const {
  const Operation operation = is_send(packet)                         ? Operation::kSend
                              : packet.opcode == Opcode::kReadRequest ? Operation::kRead
                                                                      : Operation::kWrite;
  return {operation, index, packet.group, false, packet.payload->header, messages_};
}

Packet ReceiveQueue::answer(Opcode opcode, const Packet& request) const {
  Packet packet = framing_.bare_packet(opcode);
  packet.sequence = wrap_sequence(responder_.expected() - (opcode == Opcode::kAck ? 1 : 0));
  set_answer(packet, request.sequence, messages_);
  packet.echoes_mark = request.congestion_marked;
  packet.sent_ps = request.sent_ps;
  if (framing_.telemetry_bytes != 0 && request.payload) echo_telemetry(request, packet, payloads_);
  return packet;
}

Packet ReceiveQueue::packetize_response() const {
  const MessageHeader& header = reads_.front().header;
  return framing_.packet_of(Operation::kRead, service_, header.message_bytes,
                            header.offset / framing_.mtu_bytes);
}

void ReceiveQueue::serve(const Task& read) {
  abandon_from(read, reads_);
  reads_.push(read);
}

/// Under go-back-N, a repeated read means that the requester will discard all responses from that
/// index on. The responses that are still queued are therefore abandoned.
void ReceiveQueue::abandon_from(const Task& read, Fifo<Task>& tasks) const {
  while (read.is_repeat && !is_selective_ && !tasks.empty() &&
         tasks.back().index + tasks.back().header.read_packets > read.index) {
    tasks.drop_back();
  }
}

// Atomics.

std::optional<ReceiveQueue::AtomicRequest> ReceiveQueue::next_atomic() const {
  const Task& task = finished_.front();
  if (!task.header.atomic || task.index >= refused_index_) return std::nullopt;
  return AtomicRequest{task.index, task.header.address, task.header.atomic, task.is_repeat};
}

/// A repeat whose result has been freed is a late duplicate. The requester already has its reply,
/// so the repeat is ignored.
void ReceiveQueue::serve_among_atomics(const Task& read) {
  if (!atomics_) atomics_ = std::make_unique<Atomics>();
  if (read.header.atomic) {
    if (!read.is_repeat) atomics_->results.begin(read.index, read.index - read.header.open_packets);
    if (!atomics_->results.has(read.index)) return;
  }
  abandon_from(read, atomics_->waiting);
  if (atomics_->waiting.empty()) abandon_from(read, reads_);
  atomics_->waiting.push(read);
  release_waiting();
}

std::optional<Packet> ReceiveQueue::on_executed(std::int64_t index,
                                                std::optional<std::uint64_t> word) {
  if (word) {
    atomics_->results.end(index, *word);
  } else {
    refused_index_ = std::min(refused_index_, index);
  }
  release_waiting();
  if (word) return std::nullopt;
  Packet request = framing_.bare_packet(Opcode::kReadRequest);
  request.sequence = wrap_sequence(index);
  return refusal_of(request, std::nullopt);
}

void ReceiveQueue::release_waiting() {
  for (Fifo<Task>& waiting = atomics_->waiting; !waiting.empty(); waiting.pop()) {
    Task& read = waiting.front();
    if (read.index >= refused_index_) continue;
    if (read.header.atomic) {
      if (!atomics_->results.has(read.index)) continue;
      const std::optional<std::uint64_t> word = atomics_->results.word_of(read.index);
      if (!word) return;
      read.original_word = *word;
    }
    reads_.push(read);
  }
}

}  // namespace weft
