#include "sender.hpp"

namespace weft::uet {
namespace {

constexpr std::int64_t kMinOutOfOrderPackets = 5;
// These two are in round trips.
constexpr int kFirstProbeDelay = 3;
constexpr int kProbeInterval = 5;

}  // namespace

Sender::Sender(Shared& shared, EndpointOwner& owner, DeliveryMode mode)
    : shared_(shared),
      owner_(owner),
      is_ordered_(mode == DeliveryMode::kOrdered),
      infers_losses_(shared.config->infers_losses),
      transmitter_(shared, owner, mode),
      min_round_trip_ps_(shared.context.base_round_trip_ps) {
  const ControlContext context = shared.context.control_context(!is_ordered_, shared.packet_bytes);
  control_ = shared.config->congestion.control_for(context);
  line_rate_ = context.line_rate;
  max_window_bytes_ = context.max_window_bytes(context.base_round_trip_ps);
  if (shared.config->uses_credit) credit_.emplace(max_window_bytes_);
}

// Sending.

/// With nothing in flight no ACK will come, so the window must then not block sending.
bool Sender::may_send() const {
  if (credit_ && !credit_->has_credit()) return false;
  return fits_window() || scoreboard().packets_in_flight() == 0 ||
         (scoreboard().has_lost() && is_recovering());
}

void Sender::update(Picoseconds now) {
  if (!transmitter_.has_packet()) {
    if (owner_.turn() != EndpointOwner::Turn::kIdle) owner_.withdraw();
  } else if (!may_send()) {
    owner_.request_turn(kNever, now);
    if (credit_ && !credit_->has_credit()) request_credit(now);
  } else if (owner_.turn() != EndpointOwner::Turn::kReady) {
    owner_.request_turn(std::max(pacer_.is_waiting(now) ? pacer_.review(*control_, now) : now,
                                 owner_.awaits_receiver_until_ps()),
                        now);
  }
}

TxDescriptor Sender::packetize(Picoseconds now) {
  const Framing& framing = shared_.context.framing;
  const bool is_repeat = scoreboard().has_lost();
  TxDescriptor descriptor = transmitter_.emit(now);
  Packet& packet = descriptor.packet;
  set(packet, kSyn, !has_had_reply_);
  if (control_) pacer_.start(*control_, packet.frame_bytes + framing.gap_bytes(), line_rate_, now);
  if (credit_) {
    credit_->spend(nominal_bytes(framing, packet.frame_bytes));
    packet.payload.edit().set_transport_header(ask_for_credit());
    credit_request_ps_ = kNever;
  }
  packet.wants_ack =
      packet.ends_message || is_repeat || !fits_window() ||
      window_bytes() < shared_.context.reliability.ack_every * shared_.packet_bytes ||
      (credit_ && !credit_->has_credit());
  if (infers_losses_ && probe_ps_ == kNever)
    probe_in(kFirstProbeDelay * shared_.context.base_round_trip_ps, now);
  update(now);
  return descriptor;
}

// ACKs and NACKs.

void Sender::note_reply(Picoseconds now) {
  has_had_reply_ = true;
  transmitter_.note_heard(now);
  if (credit_) credit_->on_reply();
}

bool Sender::on_ack(const Packet& ack, Picoseconds now) {
  if (!ack.payload || ack.payload->transport_header.size() != sizeof(AckState)) return false;
  const auto state = ack.payload->get_transport_header<AckState>();
  if (transmitter_.index_of(state.expected) > scoreboard().frontier()) return false;
  note_reply(now);
  const bool is_of_probe = has(ack, kOfProbe);
  const std::int64_t trigger = is_of_probe ? -1 : transmitter_.index_of(ack.sequence);
  const Scoreboard::Record* record = scoreboard().find(trigger);
  const std::int64_t units_before = received_units_;
  received_units_ = std::max(received_units_, unwrap(state.received_units, received_units_));

  AckInfo info{now, ack.sent_ps, (received_units_ - units_before) * kByteUnit, ack.echoes_mark,
               ack.entropy};
  info.service_ps = ack.transport_word * kNanosecond;
  info.is_timed = record != nullptr && record->copies == (has(ack, kOfResent) ? 2U : 1U);
  info.penalty = state.penalty;
  if (info.is_timed) min_round_trip_ps_ = std::min(min_round_trip_ps_, info.round_trip_ps());
  if (!is_of_probe) transmitter_.note_path(trigger, info);
  acknowledge_all(state, trigger, now);
  info.in_flight_bytes = in_flight_bytes();
  if (control_) control_->on_acknowledged(info);
  if (info.acked_bytes > 0) rnr_naks_ = idle_probes_ = 0;
  if (infers_losses_) infer_losses(ack, state, now);
  return true;
}

void Sender::acknowledge_all(const AckState& state, std::int64_t trigger, Picoseconds now) {
  const std::int64_t expected = transmitter_.index_of(state.expected);
  const std::int64_t base = transmitter_.index_of(state.sack_base);
  while (scoreboard().first() < expected) transmitter_.acknowledge(scoreboard().first(), now);
  for (std::uint64_t rest = state.sack; rest != 0; rest &= rest - 1)
    transmitter_.acknowledge(base + __builtin_ctzll(rest), now);
  transmitter_.acknowledge(trigger, now);
}

bool Sender::on_nack(const Packet& nack, Picoseconds now) {
  const std::int64_t index = transmitter_.index_of(nack.sequence);
  if (nack.is_access_error) {
    transmitter_.fail(nack.sequence, Completion::Status::kRemoteAccessError, now);
    return true;
  }
  if (index >= scoreboard().frontier()) return false;
  note_reply(now);
  if (transmitter_.refused_by(nack) == nullptr) return true;
  if (nack.opcode == Opcode::kRnrNak) {
    wait_for_receiver(nack, now);
  } else if (has(nack, kOutOfOrder)) {
    const std::int64_t expected =
        std::max(scoreboard().first(), transmitter_.index_of(nack.transport_word));
    const LossInfo loss = transmitter_.lose(expected, LossInfo::Sign::kNak, now);
    go_back(expected, now);
    if (loss.bytes > 0) notify_loss(loss);
  } else {
    const LossInfo loss = transmitter_.lose_trimmed(nack, now);
    if (is_ordered_) go_back(index, now);
    notify_loss(loss);
  }
  return true;
}

void Sender::notify_loss(LossInfo loss) {
  loss.in_flight_bytes = in_flight_bytes();
  if (control_) control_->on_loss(loss);
}

/// Marks every packet from this index on as lost, because an ordered receiver discards everything
/// after a gap.
void Sender::go_back(std::int64_t index, Picoseconds now) {
  for (; index < scoreboard().frontier(); ++index) transmitter_.lose(index, std::nullopt, now);
}

void Sender::wait_for_receiver(const Packet& nack, Picoseconds now) {
  const std::int64_t index = transmitter_.index_of(nack.sequence);
  transmitter_.lose(index, std::nullopt, now);
  if (is_ordered_) go_back(index, now);
  if (now < owner_.awaits_receiver_until_ps()) return;
  const TransportContext& context = shared_.context;
  ++context.counters.not_ready_naks;
  if (++rnr_naks_ > context.reliability.not_ready_retries.value_or(kUnlimited))
    return transmitter_.fail(nack.sequence, Completion::Status::kReceiverNotReady, now);
  owner_.await_receiver(now + context.reliability.not_ready_delay_ps);
  transmitter_.note_heard(owner_.awaits_receiver_until_ps());
  owner_.withdraw();
}

/// A read's data shows that the request arrived, even if the request's ACK was lost.
void Sender::on_read_landed(std::int64_t serial, Picoseconds now) {
  const Outbox::Item* read = transmitter_.outbox().find(serial);
  if (read == nullptr) return;
  transmitter_.acknowledge(read->first_index, now);
  transmitter_.note_answer(serial, now);
}

void Sender::on_timer(Picoseconds now) {
  transmitter_.expire(now, [&](std::int64_t index, const LossInfo& loss) {
    if (is_ordered_) go_back(index, now);
    notify_loss(loss);
  });
  if (transmitter_.has_failed()) return;
  if (now >= probe_ps_) probe(now);
  transmitter_.wake_by(probe_ps_);
  if (credit_request_ps_ > now) transmitter_.wake_by(credit_request_ps_);
}

// Inferring losses that no NACK reports.

/// Recovery begins when more packets have overtaken a gap than spraying can explain, or when a
/// probe comes back through short queues. Each missing packet is then retransmitted once, one
/// window at a time.
void Sender::infer_losses(const Packet& ack, const AckState& state, Picoseconds now) {
  const Picoseconds target_delay_ps = shared_.context.base_round_trip_ps;
  probe_in(transmitter_.has_packet() ? kFirstProbeDelay * min_round_trip_ps_
                                     : min_round_trip_ps_ + target_delay_ps,
           now);
  const Bytes window = std::min(window_bytes(), max_window_bytes_);
  const Bytes mtu_bytes = shared_.context.framing.mtu_bytes;
  const bool is_overtaken =
      state.out_of_order >=
      std::max<std::int64_t>(kMinOutOfOrderPackets,
                             std::min<Bytes>(window * 3 / 2, max_window_bytes_) / mtu_bytes);
  const bool is_probed =
      has(ack, kOfProbe) && now - ack.sent_ps < min_round_trip_ps_ + target_delay_ps;
  if (is_probed || (is_overtaken && !is_recovering())) {
    recovery_end_ = scoreboard().frontier();
    recovery_next_ = scoreboard().first();
    suspect_before_ps_ = ack.sent_ps - (is_probed ? target_delay_ps : Picoseconds{0});
  }
  const std::int64_t end =
      std::min(recovery_end_, scoreboard().first() + divide_up(window, mtu_bytes));
  for (recovery_next_ = std::max(recovery_next_, scoreboard().first()); recovery_next_ < end;
       ++recovery_next_) {
    const Scoreboard::Record& record = *scoreboard().find(recovery_next_);
    if (record.state != Scoreboard::State::kInFlight || record.sent_ps >= suspect_before_ps_)
      continue;
    ++shared_.inferred_losses;
    const LossInfo loss = transmitter_.lose(recovery_next_, LossInfo::Sign::kOvertaken, now);
    if (is_ordered_) go_back(recovery_next_, now);
    notify_loss(loss);
  }
}

void Sender::probe_in(Picoseconds delay_ps, Picoseconds now) {
  probe_ps_ = scoreboard().packets_in_flight() > 0 ? now + delay_ps * (1 << idle_probes_) : kNever;
  transmitter_.wake_by(probe_ps_);
}

/// A probe uses the data's priority, so it waits in the same queues and measures them. Probes that
/// bring no progress back off exponentially, as retransmissions do. Otherwise they would crowd out
/// the retransmissions.
void Sender::probe(Picoseconds now) {
  probe_in(kProbeInterval * shared_.context.base_round_trip_ps, now);
  idle_probes_ = std::min(idle_probes_ + 1, Scoreboard::kMaxDoublings);
  if (probe_ps_ == kNever) return;
  ++shared_.probes;
  Packet packet = control_packet(shared_, owner_.connection(), Opcode::kCnp);
  packet.transport_bits = static_cast<std::uint8_t>(Control::kProbe);
  packet.priority = owner_.connection().priority;
  packet.sequence = wrap(scoreboard().frontier());
  packet.entropy = transmitter_.fresh_entropy(now);
  packet.sent_ps = now;
  owner_.send_control(std::move(packet));
}

// Credit.

CreditTarget Sender::ask_for_credit() {
  const Outbox& outbox = transmitter_.outbox();
  const Bytes header_bytes = shared_.packet_bytes - shared_.context.framing.mtu_bytes;
  const Bytes waiting_bytes = outbox.unsent_payload_bytes() + scoreboard().lost_bytes() +
                              outbox.packets_from(scoreboard().frontier()) * header_bytes;
  const Bytes window = std::min(window_bytes(), max_window_bytes_);
  return credit_->ask(std::min<Bytes>(waiting_bytes, window + shared_.packet_bytes),
                      shared_.packet_bytes);
}

/// Sends a credit request at once if the receiver does not yet know that credit is needed. After
/// that, repeats it at each timeout without a grant.
void Sender::request_credit(Picoseconds now) {
  const bool is_known = credit_->awaits_grant();
  const bool is_waiting = credit_request_ps_ != kNever;
  if (is_known && is_waiting && now < credit_request_ps_) return;
  if (!is_waiting && scoreboard().first() == scoreboard().frontier()) transmitter_.note_heard(now);
  if (!is_known || is_waiting) {
    Packet packet = control_packet(shared_, owner_.connection(), Opcode::kCnp);
    packet.transport_bits = static_cast<std::uint8_t>(Control::kCreditRequest);
    packet.transport_word = ask_for_credit().units;
    packet.sequence = wrap(scoreboard().frontier());
    packet.entropy = transmitter_.fresh_entropy(now);
    owner_.send_control(std::move(packet));
  }
  transmitter_.wake_by(credit_request_ps_ = now + shared_.context.reliability.ack_timeout_ps);
}

bool Sender::on_credit(const Packet& credit, Picoseconds now) {
  if (!credit_) return false;
  note_reply(now);
  credit_->on_grant(credit.transport_word);
  credit_request_ps_ = kNever;
  return true;
}

void Sender::prefetch() const {
  weft::prefetch<3>(control_.get());
  scoreboard().prefetch();
}

}  // namespace weft::uet
