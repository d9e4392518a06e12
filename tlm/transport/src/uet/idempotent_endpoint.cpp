#include <stdexcept>

#include "acknowledger.hpp"
#include "endpoints.hpp"
#include "inbox.hpp"
#include "transmitter.hpp"

namespace weft::uet {
namespace {

/// An endpoint for RUDI. Each packet is independent and gets its own reply; the reply to a read is
/// the data. There is no congestion control, but a sender limits its packets in flight to the
/// maximum window.
class IdempotentEndpoint final : public Endpoint {
 public:
  IdempotentEndpoint(Shared& shared, EndpointOwner& owner, const QueuePairOptions& options)
      : shared_(shared),
        owner_(owner),
        memory_(options.memory),
        transmitter_(shared, owner, DeliveryMode::kIdempotent),
        max_packets_(shared.context.control_context(true, shared.packet_bytes)
                         .max_window_bytes(shared.context.base_round_trip_ps) /
                     shared.packet_bytes),
        inbox_(shared.context, false),
        counted_(shared.context.reliability.first_index) {}

  void append(WorkRequest work, const Timeline& timeline) override {
    if (work.operation == Operation::kSend) throw std::invalid_argument("RUDI cannot carry a send");
    transmitter_.outbox().append(std::move(work), timeline);
  }
  bool is_idle() const override { return !transmitter_.outbox().has_requests(); }
  bool may_spread_packets() const override { return true; }
  void update(Picoseconds now) override;

  Bytes next_frame_bytes() const override {
    return responses_.empty() ? transmitter_.next_frame_bytes()
                              : Bytes{responses_.front().packet.frame_bytes};
  }
  TxDescriptor packetize(Picoseconds now) override {
    TxDescriptor descriptor = responses_.empty() ? transmitter_.emit(now) : responses_.pop();
    update(now);
    return descriptor;
  }
  void on_transmit(const PacketHeaders& packet, std::int64_t cookie,
                   const TxTimes& times) override {
    transmitter_.on_transmit(packet, cookie, times);
  }
  void on_fetch_refused(const Packet& packet, Picoseconds now) override {
    if (is_read_response(packet.opcode)) return send_access_error(packet);
    transmitter_.fail(packet.sequence, Completion::Status::kLocalAccessError, now);
  }

  RxDescriptor receive(const Packet& packet, Picoseconds now) override;
  void on_written(const Packet& packet, RxDescriptor& descriptor, bool is_refused,
                  Picoseconds now) override;
  void receive_control(const Packet& packet, Picoseconds now) override;

  void on_timer(unsigned /*timer*/, Picoseconds now) override {
    transmitter_.expire(now, [](std::int64_t /*index*/, const LossInfo& /*loss*/) {});
    update(now);
  }

 private:
  const Framing& framing() const { return shared_.context.framing; }
  void take_response(const Packet& response, RxDescriptor& descriptor, Picoseconds now);
  void serve(const Packet& read);
  Packet answer(const Packet& request, Opcode opcode, Bytes payload_bytes) const;
  void send_access_error(const Packet& packet);

  Shared& shared_;
  EndpointOwner& owner_;
  const HostMemory* memory_;
  Transmitter transmitter_;
  std::int64_t max_packets_;
  Inbox inbox_;
  Fifo<TxDescriptor> responses_;
  /// Which packets have arrived. The real protocol keeps no such state. The model needs it so that
  /// a duplicate does not count as goodput, and to know when a message's data can be checked.
  ReceiveWindow counted_;
};

void IdempotentEndpoint::update(Picoseconds now) {
  if (transmitter_.has_failed()) return;
  const bool may_send =
      transmitter_.has_packet() && transmitter_.scoreboard().packets_in_flight() < max_packets_;
  if (responses_.empty() && !may_send) return owner_.withdraw();
  if (owner_.turn() != EndpointOwner::Turn::kReady) owner_.request_turn(now, now);
}

RxDescriptor IdempotentEndpoint::receive(const Packet& packet, Picoseconds now) {
  RxDescriptor descriptor;
  const std::int64_t index = unwrap(packet.sequence, counted_.expected());
  const bool is_response = is_read_response(packet.opcode);
  descriptor.is_malformed =
      !is_well_formed(packet, owner_.connection(), DeliveryMode::kIdempotent, framing()) ||
      packet.opcode == Opcode::kSend ||
      (!is_response && index >= counted_.expected() + kMaxPsnRange);
  if (descriptor.is_malformed) return descriptor;
  if (is_response) {
    take_response(packet, descriptor, now);
  } else if (packet.is_trimmed) {
    owner_.send_control(nack_for(shared_, owner_.connection(), packet));
  } else if (!is_allowed(packet, memory_)) {
    send_access_error(packet);
  } else {
    descriptor.answer = answer(packet, Opcode::kAck, 0);
    descriptor.is_accepted = !counted_.has(index);
    if (!descriptor.is_accepted) return descriptor;
    counted_.add(index);
    descriptor.target = inbox_.target_of(packet);
    descriptor.finished =
        packet.opcode == Opcode::kWrite && inbox_.add(packet, index, counted_) ? 1 : 0;
  }
  return descriptor;
}

/// The descriptor's cookie is the read's serial number.
void IdempotentEndpoint::take_response(const Packet& response, RxDescriptor& descriptor,
                                       Picoseconds now) {
  const std::int64_t index = transmitter_.index_of(response.sequence);
  transmitter_.note_heard(now);
  if (response.is_trimmed) {
    if (transmitter_.refused_by(response) != nullptr)
      transmitter_.lose(index, LossInfo::Sign::kTrim, now);
  } else {
    transmitter_.note_path(index, {now, now, 0, response.congestion_marked, response.entropy});
    if (const auto serial = transmitter_.take_answer(index)) {
      descriptor.is_accepted = true;
      descriptor.cookie = *serial;
      descriptor.target = slice(transmitter_.outbox().find(*serial)->work.local,
                                offset_of(response, framing()), response.payload_bytes);
    }
  }
  update(now);
}

void IdempotentEndpoint::on_written(const Packet& packet, RxDescriptor& descriptor, bool is_refused,
                                    Picoseconds now) {
  if (descriptor.cookie != TxDescriptor::kNoCookie) {
    if (is_refused)
      return transmitter_.fail(packet.sequence, Completion::Status::kLocalAccessError, now);
    transmitter_.note_answer(descriptor.cookie, now);
  } else if (is_refused) {
    send_access_error(packet);
  } else if (descriptor.answer && packet.opcode == Opcode::kReadRequest) {
    serve(packet);
  } else if (descriptor.answer) {
    owner_.send_control(std::move(*descriptor.answer));
  }
  if (descriptor.finished > 0) inbox_.complete(inbox_.pop(), is_refused, owner_, now);
  update(now);
}

void IdempotentEndpoint::serve(const Packet& read) {
  const MessageHeader& header = read.payload->header;
  const Bytes offset = offset_of(read, framing());
  const Bytes bytes = std::clamp<Bytes>(header.message_bytes - offset, 0, framing().mtu_bytes);
  TxDescriptor response{answer(read, Opcode::kReadResponse, bytes), {}, true};
  Packet& packet = response.packet;
  packet.priority = read.priority;
  packet.group = read.group;
  packet.transport_word = read.transport_word;
  packet.payload = read.payload;
  set_copy(packet, copy_of(read));
  if (header.moves_bytes) {
    response.source = {{header.address + static_cast<std::uint64_t>(offset), bytes}};
    packet.payload.edit().bytes.resize(packet.payload_bytes);
  }
  responses_.push(std::move(response));
}

Packet IdempotentEndpoint::answer(const Packet& request, Opcode opcode, Bytes payload_bytes) const {
  Packet packet = answer_to(shared_, owner_.connection(), request, opcode);
  packet.payload_bytes = static_cast<std::uint16_t>(payload_bytes);
  packet.frame_bytes = static_cast<std::uint16_t>(
      framing().frame_bytes(opcode, payload_bytes, DeliveryMode::kIdempotent));
  set(packet, kIdempotent);
  return packet;
}

void IdempotentEndpoint::send_access_error(const Packet& packet) {
  Packet nack = nack_for(shared_, owner_.connection(), packet);
  nack.is_access_error = true;
  owner_.send_control(std::move(nack));
}

void IdempotentEndpoint::receive_control(const Packet& packet, Picoseconds now) {
  const std::int64_t index = transmitter_.index_of(packet.sequence);
  if (packet.source != owner_.connection().peer_host || packet.opcode == Opcode::kCnp ||
      !has(packet, kIdempotent) || index >= transmitter_.scoreboard().frontier())
    return owner_.drop_control(packet);
  transmitter_.note_heard(now);
  if (packet.is_access_error)
    return transmitter_.fail(packet.sequence, Completion::Status::kRemoteAccessError, now);
  if (packet.opcode == Opcode::kAck) {
    transmitter_.note_path(index, {now, packet.sent_ps, 0, packet.echoes_mark, packet.entropy});
    transmitter_.acknowledge(index, now);
  } else if (transmitter_.refused_by(packet) != nullptr) {
    transmitter_.lose_trimmed(packet, now);
  }
  update(now);
}

}  // namespace

std::unique_ptr<Endpoint> make_idempotent_endpoint(Shared& shared, EndpointOwner& owner,
                                                   const QueuePairOptions& options) {
  return std::make_unique<IdempotentEndpoint>(shared, owner, options);
}

}  // namespace weft::uet
