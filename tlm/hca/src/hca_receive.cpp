// The adapter's way in: the receive buffer, the transport and the writes to the host.

#include <utility>

#include <weft/hca/hca.hpp>

namespace weft {

/// Acknowledgements and notices have nothing for the host, so they pass the receive buffer by.
void Hca::receive(Slot slot, Picoseconds now) {
  const Packet packet = pool()[slot].packet;
  pool().remove(slot);
  Port& input = port(kActivePort);
  const bool is_for_host = packet.opcode <= Opcode::kReadRequest;
  const bool is_taken = !packet.is_corrupt && input.accept(packet, lane_of(packet.priority));
  if (!is_taken)
    input.counters().count_drop(packet.is_corrupt ? DropCause::kLinkLoss
                                                  : DropCause::kCreditOverrun);
  if (!is_taken || (is_for_host && !buffer(packet))) {
    ++packets_gone_;
    cargo().discard(packet);
  } else if (is_for_host) {
    receive_data(packet, now);
  } else {
    retire(packet);
    if (QueuePair* pair = find(packet.queue_pair)) receive_response(packet, *pair, now);
  }
}

bool Hca::buffer(const Packet& packet) {
  if (!host_side_) return true;
  const Lane lane = lane_of(packet.priority);
  const ReceiveBuffer::Admission admission = host_side_->buffer.admit(lane, packet.frame_bytes);
  if (admission == ReceiveBuffer::Admission::kStartsPause)
    port(kActivePort).request_pause(lane, true);
  if (admission != ReceiveBuffer::Admission::kDropped) return true;
  port(kActivePort).counters().count_drop(DropCause::kReceiveBufferFull);
  return false;
}

void Hca::retire(const Packet& packet) {
  ++packets_gone_;
  ++counters_.packets_arrived;
  port(kActivePort).release(lane_of(packet.priority), packet.frame_bytes);
  cargo().discard(packet);
}

/// The transport judges a packet as it arrives; what follows from that waits for its data to land.
void Hca::receive_data(const Packet& packet, Picoseconds now) {
  DmaWrite write{packet, now - config_.receive_latency_ps};
  QueuePair* pair = find(packet.queue_pair);  // a repeat can outlive its connection
  if (pair != nullptr && packet.congestion_marked) notify_congestion(*pair, now);
  if (pair != nullptr && is_read_response(packet.opcode)) {
    const Requester& requester = pair->sends.requester();
    write.reception.is_beyond_gap =
        !config_.reliability.is_selective && requester.index_of(packet.sequence) > requester.done();
    if (auto placement = pair->sends.on_read_response(packet, now)) {
      write.reception = {true, std::move(placement->target)};
      write.read_serial = placement->serial;
    }
    update_turn(*pair, now);
  } else if (pair != nullptr) {
    write.reception = pair->receives.receive(packet);
    if (pair->awaits_results) update_turn(*pair, now);
  }
  if (pair != nullptr && packet.opcode != Opcode::kDatagram)
    measure_order(packet, *pair, write.reception);
  if (host_side_) {
    start_write(std::move(write), pair, now);
  } else {
    land(write, pair, now);
  }
}

void Hca::receive_response(const Packet& packet, QueuePair& pair, Picoseconds now) {
  if (packet.opcode == Opcode::kCnp) {
    schedule(now + config_.congestion.notices->reaction_delay_ps, kActivePort, kReactionDue,
             pair.number);
    return;
  }
  if (pair.control && packet.opcode == Opcode::kAck) pair.control->on_ack(packet.sent_ps, now);
  pair.sends.on_response(packet, now);
  if (!complete_finished(pair, now)) return;
  if (packet.opcode == Opcode::kRnrNak && now >= pair.rnr_wait_until_ps &&
      pair.sends.is_repeating()) {
    ++counters_.not_ready_naks;
    if (++pair.not_ready_naks > config_.reliability.not_ready_retries.value_or(kUnlimited)) {
      fail(pair, Completion::Status::kReceiverNotReady, now);
      return;
    }
    pair.rnr_wait_until_ps = now + config_.reliability.not_ready_delay_ps;
    pair.sends.requester().hold_timer();
    leave_turn(pair);
  }
  update_turn(pair, now);
}

void Hca::measure_order(const Packet& packet, QueuePair& pair,
                        const ReceiveQueue::Reception& reception) {
  ReorderMeter& meter = is_read_response(packet.opcode) ? pair.response_order : pair.request_order;
  const auto [depth, needless_discards] =
      meter.observe(packet, reception.is_accepted, reception.is_beyond_gap);
  if (depth == 0 && needless_discards == 0) return;
  counters_.packets_overtaken += depth > 0 ? 1 : 0;
  counters_.deepest_reorder = std::max(counters_.deepest_reorder, depth);
  // They turn out to have been drops, and so no longer count as having arrived.
  counters_.packets_arrived -= needless_discards;
  port(kActivePort).counters().count_drop(DropCause::kOutOfOrder, needless_discards);
}

void Hca::notify_congestion(QueuePair& pair, Picoseconds now) {
  const auto& notices = config_.congestion.notices;
  if (!notices || !pair.control || now < pair.next_notice_ps) return;
  pair.next_notice_ps = now + notices->interval_ps;
  ++counters_.congestion_notices;
  Packet notice = link().framing.bare_packet(Opcode::kCnp);
  pair.address(notice);
  notice.priority = notices->priority.value_or(notice.priority);
  const Slot slot = store(notice);
  if (notices->delay_ps == 0) {
    queue_response(slot);
  } else {
    schedule(now + notices->delay_ps, kActivePort, kNoticeDue, slot);
  }
}

void Hca::start_write(DmaWrite write, const QueuePair* pair, Picoseconds now) {
  HostSide& side = *host_side_;
  const Packet& packet = write.packet;
  const Segments& target = write.reception.target;
  write.due_ps = pair == nullptr ? now
                                 : side.engine.process(DmaEngine::kInbound, pair->context(),
                                                       packet.starts_message, now);
  if (!target.empty() && moves_bytes(packet) && pair->options.memory == nullptr) {
    const std::int64_t count = side.landed + static_cast<std::int64_t>(side.writes.size());
    side.port->store(target, cargo()[packet.attachment].bytes.data(),
                     std::exchange(write.due_ps, kNever), [this, &side, count] {
                       DmaWrite& stored =
                           side.writes[static_cast<std::size_t>(count - side.landed)];
                       stored.due_ps = wheel().now();
                       stored.is_refused = side.port->was_refused();
                       wake_host_side(wheel().now());
                     });
  } else if (write.reception.is_accepted && carries_data(packet.opcode)) {
    write.due_ps = side.engine.write_payload(target, packet.payload_bytes, write.due_ps);
  }
  side.writes.push(std::move(write));
}

void Hca::land_due(Picoseconds now) {
  HostSide& side = *host_side_;
  while (!side.writes.empty() && side.writes.front().due_ps <= now) {
    const DmaWrite write = side.writes.pop();
    ++side.landed;
    const Lane lane = lane_of(write.packet.priority);
    if (side.buffer.release(lane, write.packet.frame_bytes))
      port(kActivePort).request_pause(lane, false);
    land(write, find(write.packet.queue_pair), now);
  }
}

void Hca::land(const DmaWrite& write, QueuePair* pair, Picoseconds now) {
  const Packet& packet = write.packet;
  const ReceiveQueue::Reception& reception = write.reception;
  if (pair != nullptr && pair->options.memory != nullptr && moves_bytes(packet)) {
    const std::uint8_t* data = cargo()[packet.attachment].bytes.data();
    for (const Segment& segment : reception.target) {
      pair->options.memory->write(segment, data);
      data += segment.bytes;
    }
  }
  retire(packet);
  if (carries_data(packet.opcode) && reception.is_accepted)
    observer_.on_delivery(packet, write.arrived_ps, now);
  if (carries_data(packet.opcode) && !reception.is_accepted) ++counters_.packets_discarded;
  if (pair == nullptr) return;

  if (write.is_refused || pair->receives.has_access_error()) {
    land_after_error(write, *pair);
  } else if (reception.answer) {
    answer(*pair, *reception.answer);
  }
  for (std::uint32_t i = 0; i < reception.finished; ++i) finish_message(*pair, now);
  if (write.read_serial != TxDescriptor::kNoRequest) {
    pair->sends.on_landed(write.read_serial);
    if (complete_finished(*pair, now)) update_turn(*pair, now);
  }
}

/// Under go-back-N, an acknowledgement that overtook a read's responses would say that they are
/// lost.
void Hca::answer(QueuePair& pair, Packet packet) {
  pair.address(packet);
  if (pair.owes_responses() && packet.opcode == Opcode::kAck && !config_.reliability.is_selective) {
    pair.held_ack = packet;
  } else {
    queue_response(store(packet));
  }
}

void Hca::land_after_error(const DmaWrite& write, QueuePair& pair) {
  const Packet& packet = write.packet;
  if (is_read_response(packet.opcode)) {
    if (write.is_refused) {
      pair.sends.note_error(pair.sends.requester().index_of(packet.sequence),
                            Completion::Status::kLocalAccessError);
    }
    return;
  }
  if (pair.options.transport != ServiceType::kReliable && packet.starts_message)
    pair.receives.forgive();
  if (write.is_refused) pair.receives.note_access_error(packet.sequence);
  const auto refusal = pair.receives.refusal_of(packet, write.reception.answer);
  if (const auto reply = refusal ? refusal : write.reception.answer) answer(pair, *reply);
}

void Hca::finish_message(QueuePair& pair, Picoseconds now) {
  if (auto finished = pair.receives.finish_next()) {
    finished->completion.queue_pair = pair.number;
    report(finished->is_wanted ? pair.options.listener : nullptr, finished->completion, now);
  } else {
    update_turn(pair, now);
  }
}

}  // namespace weft
