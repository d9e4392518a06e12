// The adapter's way out: queue pairs' turns, the send buffer and the port.

#include <algorithm>
#include <utility>

#include <weft/hca/hca.hpp>

namespace weft {

/// Brings a queue pair's place in line, and its timer, up to date with its queues.
void Hca::update_turn(QueuePair& pair, Picoseconds now) {
  if (const Picoseconds deadline_ps = pair.sends.requester().deadline();
      pair.timer_alarm.arm(deadline_ps)) {
    schedule(deadline_ps, kActivePort, kTimerDue, pair.number);
  }
  note_limits(pair, pair.sends.is_at_read_limit(), pair.is_at_window(), now);
  if (!pair.has_packet()) {
    leave_turn(pair);
    return;
  }
  if (pair.turn == QueuePair::Turn::kReady) return;
  leave_turn(pair);
  const Picoseconds next_try_ps =
      std::max(now < pair.paced_until_ps ? pair.review_pacing(now) : now, pair.rnr_wait_until_ps);
  if (now < next_try_ps) {
    pair.turn = QueuePair::Turn::kWaiting;
    ++waiting_pairs_;
    if (pair.turn_alarm.arm(next_try_ps)) schedule(next_try_ps, kActivePort, kTurnDue, pair.number);
  } else {
    pair.turn = QueuePair::Turn::kReady;
    lanes_[lane_of(pair.options.priority)].ready.push(pair);
    contending_ |= lane_bit(lane_of(pair.options.priority));
  }
}

void Hca::leave_turn(QueuePair& pair) {
  if (pair.turn == QueuePair::Turn::kWaiting) {
    --waiting_pairs_;
  } else if (pair.turn == QueuePair::Turn::kReady) {
    const Lane lane = lane_of(pair.options.priority);
    WaitingLine<QueuePair>& ready = lanes_[lane].ready;
    ready.remove(pair);
    if (ready.empty()) contending_ = without(contending_, lane_bit(lane));
  }
  pair.turn = QueuePair::Turn::kIdle;
}

void Hca::note_limits(QueuePair& pair, bool is_at_read_limit, bool awaits_results,
                      Picoseconds now) {
  if (std::exchange(pair.is_at_read_limit, is_at_read_limit) != is_at_read_limit) {
    pairs_at_read_limit_ += is_at_read_limit ? 1 : -1;
    counters_.at_read_limit.set(pairs_at_read_limit_ > 0, now);
  }
  if (std::exchange(pair.awaits_results, awaits_results) != awaits_results) {
    pairs_awaiting_results_ += awaits_results ? 1 : -1;
    if (pairs_awaiting_results_ == 0) counters_.awaiting_results.set(false, now);
  }
}

Slot Hca::store(const Packet& packet) {
  const Slot slot = pool().add();
  pool()[slot].packet = packet;
  return slot;
}

void Hca::queue_response(Slot slot) {
  const Lane lane = lane_of(pool()[slot].packet.priority);
  lanes_[lane].responses.push(pool(), slot);
  responding_ |= lane_bit(lane);
}

void Hca::transmit(Picoseconds now) {
  Port& output = port(kActivePort);
  const auto waiting = [&] {
    return static_cast<LaneMask>(responding_ | (host_side_ ? fill_send_buffer(now) : contending_));
  };
  const auto head_bytes = [&](Lane lane) -> Bytes {
    const LaneState& state = lanes_[lane];
    if (!state.responses.empty()) return pool()[state.responses.front()].packet.frame_bytes;
    return host_side_ ? state.staged.front().packet.frame_bytes
                      : state.ready.front()->next_frame_bytes();
  };
  LaneMask backlog = waiting();
  const bool is_in_gap = now < gap_ends_ps_;  // in which the port's own control frames still go
  if (is_in_gap && backlog != 0) output.wake_at(gap_ends_ps_);
  if (const Lane lane = output.arbitrate(is_in_gap ? 0 : backlog, now, head_bytes);
      lane != kNoLane) {
    send_next(lane, now);
    if (config_.jitter_ps > 0) draw_gap();
    backlog = waiting();
    if (backlog != 0) output.wake_at(output.free_at());
  }

  const auto time_idle = [&](Stopwatch& watch, bool is_the_reason) {
    watch.set(false, now);
    watch.set(backlog == 0 && is_the_reason, std::max(now, output.free_at()));
  };
  time_idle(counters_.throttled, waiting_pairs_ > 0 && contending_ == 0);
  if (host_side_) time_idle(counters_.send_buffer_full, contending_ != 0);
  if (pairs_awaiting_results_ > 0) time_idle(counters_.awaiting_results, true);
}

void Hca::draw_gap() {
  const std::uint64_t gap_ps =
      jitter_random_.below(static_cast<std::uint64_t>(config_.jitter_ps) + 1);
  gap_ends_ps_ = port(kActivePort).free_at() + static_cast<Picoseconds>(gap_ps);
}

/// Starts fetching as many packets as there is room for, and returns the lanes that have one ready.
/// The lanes take turns, since they share the DMA engine.
LaneMask Hca::fill_send_buffer(Picoseconds now) {
  HostSide& side = *host_side_;
  for (LaneMask with_room = contending_; with_room != 0; with_room &= contending_) {
    for (LaneMask rest = with_room; rest != 0; rest = without_lowest(rest)) {
      const Lane lane = lowest_lane(rest);
      LaneState& state = lanes_[lane];
      if (state.staged_bytes >= side.send_buffer_bytes) {
        with_room = without(with_room, lane_bit(lane));
        continue;
      }
      const Staged staged = packetize(state, now);
      state.staged_bytes += state.staged.push(staged).packet.frame_bytes;
      side.staging |= lane_bit(lane);
    }
  }
  LaneMask ready = 0;
  for (LaneMask rest = side.staging; rest != 0; rest = without_lowest(rest)) {
    const Staged& first = lanes_[lowest_lane(rest)].staged.front();
    if (first.is_refused) {
      withhold(unstage(lowest_lane(rest)), now);
      return fill_send_buffer(now);
    }
    if (first.ready_ps <= now) ready |= lane_bit(lowest_lane(rest));
  }
  return ready;
}

[[gnu::flatten]] Hca::Staged Hca::packetize(LaneState& state, Picoseconds now) {
  QueuePair& pair = *state.ready.front();
  leave_turn(pair);
  const TxDescriptor descriptor = pair.emit(now);
  const Packet& packet = descriptor.packet;
  counters_.retransmits += descriptor.is_repeat ? 1 : 0;
  if (pair.options.membership != nullptr)
    counters_.most_operands_ahead = std::max(counters_.most_operands_ahead, pair.operands_ahead());

  const Picoseconds start_ps =
      host_side_ ? host_side_->engine.process(DmaEngine::kOutbound, pair.context(),
                                              packet.starts_message, now)
                 : now;
  if (packet.starts_message && descriptor.serial != TxDescriptor::kNoRequest) {
    pair.sends.find(descriptor.serial)->timeline.end(Stage::kSchedule, start_ps);
  }
  if (pair.control) {
    pair.start_pacing(packet.frame_bytes + link().framing.gap_bytes(),
                      port(kActivePort).config().cable.rate, now);
  }
  update_turn(pair, now);
  return {packet, pair.number, descriptor.serial, fetch_payload(descriptor, pair, state, start_ps)};
}

/// Returns when the packet can be sent, or kNever if the DmaPort will say.
Picoseconds Hca::fetch_payload(const TxDescriptor& descriptor, const QueuePair& pair,
                               LaneState& state, Picoseconds earliest_ps) {
  const Packet& packet = descriptor.packet;
  const bool has_source = !descriptor.source.empty() && moves_bytes(packet);
  std::uint8_t* data = has_source ? cargo()[packet.attachment].bytes.data() : nullptr;
  if (has_source && pair.options.memory == nullptr) {
    const std::int64_t count = state.unstaged + static_cast<std::int64_t>(state.staged.size());
    host_side_->port->fetch(descriptor.source, data, earliest_ps, [this, &state, count] {
      Staged& fetched = state.staged[static_cast<std::size_t>(count - state.unstaged)];
      fetched.ready_ps = wheel().now();
      fetched.is_refused = host_side_->port->was_refused();
      wake_host_side(wheel().now());
    });
    return kNever;
  }
  for (std::size_t i = 0; has_source && i < descriptor.source.size();
       data += descriptor.source[i++].bytes) {
    pair.options.memory->read(descriptor.source[i], data);
  }
  if (!host_side_ || !descriptor.fetches_payload) return earliest_ps;
  return host_side_->engine.read_payload(descriptor.source, packet.payload_bytes, earliest_ps);
}

Hca::Staged Hca::unstage(Lane lane) {
  LaneState& state = lanes_[lane];
  const Staged staged = state.staged.pop();
  ++state.unstaged;
  state.staged_bytes -= staged.packet.frame_bytes;
  if (state.staged.empty()) host_side_->staging = without(host_side_->staging, lane_bit(lane));
  return staged;
}

void Hca::send_next(Lane lane, Picoseconds now) {
  Port& output = port(kActivePort);
  LaneState& state = lanes_[lane];
  if (!state.responses.empty()) {
    const Slot slot = state.responses.pop(pool());
    pool().remove(slot);
    if (state.responses.empty()) responding_ = without(responding_, lane_bit(lane));
    output.send(pool()[slot].packet, lane, now);
    return;
  }
  Staged staged = host_side_ ? unstage(lane) : packetize(state, now);
  staged.packet.sent_ps = now + config_.send_latency_ps;
  output.send(staged.packet, lane, now);
  if (is_read_response(staged.packet.opcode)) note_response_sent(staged.queue_pair);
  if (staged.serial != TxDescriptor::kNoRequest) note_sent(staged);
}

/// For a packet whose payload the memory has refused.
void Hca::withhold(const Staged& staged, Picoseconds now) {
  const Packet& packet = staged.packet;
  cargo().discard(packet);
  QueuePair* pair = find(staged.queue_pair);
  if (pair == nullptr) return;
  if (!is_read_response(packet.opcode)) {
    pair->sends.note_error(pair->sends.requester().index_of(packet.sequence),
                           Completion::Status::kLocalAccessError);
    complete_finished(*pair, now);
    return;
  }
  pair->receives.note_access_error(packet.sequence);
  pair->held_ack.reset();
  --pair->responses_fetching;
  if (const auto refusal = pair->receives.refusal_of(packet, std::nullopt)) answer(*pair, *refusal);
}

void Hca::note_response_sent(QueuePairNumber number) {
  QueuePair* pair = find(number);
  if (pair == nullptr) return;
  --pair->responses_fetching;
  if (pair->held_ack && !pair->owes_responses())
    queue_response(store(*std::exchange(pair->held_ack, std::nullopt)));
}

/// For the first or last packet of a request, which may have failed while the packet was staged.
void Hca::note_sent(const Staged& staged) {
  QueuePair* pair = find(staged.queue_pair);
  SendQueue::Request* request = pair == nullptr ? nullptr : pair->sends.find(staged.serial);
  if (request == nullptr) return;
  if (staged.packet.starts_message) request->timeline.end(Stage::kDmaRead, staged.ready_ps);
  if (!staged.packet.ends_message) return;
  const Picoseconds tail_ps = port(kActivePort).free_at();
  request->timeline.end(Stage::kSend, tail_ps);
  if (pair->options.listener != nullptr)
    sent_reports_.emplace_back(pair->options.listener, request->work.id);
  if (pair->options.transport == ServiceType::kReliable) return;
  leaving_serial_ = staged.serial;
  schedule(tail_ps, kActivePort, kTxDone, pair->number);
}

}  // namespace weft
