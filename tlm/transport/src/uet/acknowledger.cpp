#include "acknowledger.hpp"

#include <cmath>

#include <weft/wire/trim_fields.hpp>

#include "transmitter.hpp"

namespace weft::uet {

Packet answer_to(const Shared& shared, const Connection& connection, const PacketHeaders& packet,
                 Opcode opcode) {
  Packet answer = control_packet(shared, connection, opcode);
  answer.sequence = packet.sequence;
  answer.entropy = packet.entropy;
  answer.sent_ps = packet.sent_ps;
  answer.echoes_mark = packet.congestion_marked;
  return answer;
}

Packet nack_for(const Shared& shared, const Connection& connection, const PacketHeaders& packet,
                Opcode opcode) {
  Packet nack = answer_to(shared, connection, packet, opcode);
  set(nack, kIdempotent, has(packet, kIdempotent));
  set(nack, kLastHop, packet.is_trimmed && is_trimmed_at_last_hop(packet));
  set_copy(nack, copy_of(packet));
  return nack;
}

bool Acknowledger::accept(const PacketHeaders& packet, std::int64_t index, Picoseconds now) {
  const bool is_first = received_bytes_ == 0;
  window_.add(index);
  received_bytes_ += nominal_bytes(shared_.context.framing, packet.frame_bytes);
  if (unreported_++ == 0) {
    lowest_ = highest_ = index;
    ack_due_ps_ = now + longest_delay_ps();
  }
  const bool is_whole = window_.out_of_order() == 0;
  const bool was_owed = owes_ack_when_whole_ && is_whole;
  owes_ack_when_whole_ = (owes_ack_when_whole_ || packet.wants_ack) && !is_whole;
  // An ACK names the packet that triggers it, so only the other packets must fit in its bitmap.
  if (std::max(highest_, index) - std::min(lowest_, index) >= kSackBits) return true;
  lowest_ = std::min(lowest_, index);
  highest_ = std::max(highest_, index);
  if (is_first || was_owed || packet.wants_ack || packet.congestion_marked ||
      unreported_ >= shared_.context.reliability.ack_every)
    return true;
  latest_ = packet;
  latest_arrived_ps_ = now;
  wake_at(ack_due_ps_);
  return false;
}

/// The bitmap starts as early as it can, to make up for ACKs that were lost.
Packet Acknowledger::make_ack(const PacketHeaders& trigger) {
  const std::int64_t last = unreported_ > 0 ? highest_ : index_of(trigger.sequence);
  const std::int64_t base = std::max(window_.expected() + 1, last - (kSackBits - 1));
  unreported_ = 0;
  Packet ack = answer_to(shared_, owner_.connection(), trigger, Opcode::kAck);
  set(ack, kOfResent, is_resent(trigger));
  ack.payload = shared_.context.payloads.make();
  ack.payload.edit().set_transport_header(
      AckState{wrap(window_.expected()), wrap(base), window_.bits_from(base),
               wrap(divide_up(received_bytes_, kByteUnit)),
               static_cast<std::uint16_t>(window_.out_of_order()), penalty()});
  return ack;
}

void Acknowledger::send(Packet ack, Picoseconds arrived_ps, Picoseconds now) {
  ack.transport_word = wrap(std::min<std::int64_t>((now - arrived_ps) / kNanosecond, 0xFFFF'FFFF));
  owner_.send_control(std::move(ack));
}

/// The penalty rises from 0 when the receive buffer is a quarter full to 127 when it is three
/// quarters full.
std::uint8_t Acknowledger::penalty() const {
  if (landing_ == 0) return 0;
  const double fill = shared_.context.adapter.receive_fill(owner_.connection().priority);
  return static_cast<std::uint8_t>(std::lround(127 * std::clamp(2 * fill - 0.5, 0.0, 1.0)));
}

/// A probe needs no reply while data is being written to the host, because the ACKs for that data
/// will follow.
void Acknowledger::on_probe(const Packet& probe, Picoseconds now) {
  if (landing_ > 0) return;
  PacketHeaders trigger = probe;
  trigger.sequence = wrap(std::min(index_of(probe.sequence), window_.expected() + kSackBits));
  Packet ack = make_ack(trigger);
  set(ack, kOfProbe);
  send(std::move(ack), now, now);
}

/// Sends a delayed ACK. A sender that is paced, or that shares its port with many others, may leave
/// a long gap after a packet that did not ask for an ACK.
void Acknowledger::on_timer(Picoseconds now) {
  timer_.ring(now);
  if (unreported_ == 0) return;
  if (now < ack_due_ps_) return wake_at(ack_due_ps_);
  if (landing_ > 0) return wake_at(now + std::max<Picoseconds>(1, longest_delay_ps() / 4));
  send(make_ack(latest_), latest_arrived_ps_, now);
}

void Acknowledger::wake_at(Picoseconds time) {
  if (timer_.arm(time)) owner_.set_timer(time, kAckDue);
}

}  // namespace weft::uet
