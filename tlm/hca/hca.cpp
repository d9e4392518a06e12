#include <algorithm>
#include <cmath>

#include <weft/hca/hca.hpp>

namespace weft {
namespace {

constexpr PortId kOnlyPort = 0;

/// RoCEv2 draws its source ports from the top quarter of the range.
constexpr std::uint16_t kFirstUdpPort = 0xC000;
constexpr std::uint64_t kUdpPorts = 0x4000;

}  // namespace

Hca::Hca(const sc_core::sc_module_name& name, const DeviceContext& context, const HcaConfig& config,
         const PortConfig& port, HostId host, HcaListener& listener)
    : Device(name, context, {port}),
      config_(config),
      listener_(listener),
      host_(host),
      lanes_(static_cast<std::size_t>(context.link.qos.lanes)),
      random_(context.seed, basename()) {}

QueuePairNumber Hca::connect(Hca& peer, Priority priority) {
  QueuePair& pair = open(priority);
  pair.peer = &peer;
  pair.header.destination = peer.host_;
  if (config_.congestion.make_control) {
    pair.control = config_.congestion.make_control(port(kOnlyPort).config().cable.rate);
  }
  peer.inbound_.emplace(inbound_key(host_, pair.header.queue_pair), Inbound{});
  return pair.header.queue_pair;
}

QueuePairNumber Hca::open_datagram(Priority priority) { return open(priority).header.queue_pair; }

void Hca::close(QueuePairNumber number) {
  QueuePair* pair = find(number);
  if (pair == nullptr) return;
  leave_turn(*pair);
  if (pair->peer != nullptr) pair->peer->inbound_.erase(inbound_key(host_, number));
  queue_pairs_.erase(number);
}

void Hca::post(QueuePairNumber number, const Message& message, RequestId id) {
  QueuePair& pair = queue_pairs_.at(number);
  pair.sends.post(message, id);
  if (pair.turn == Turn::kIdle) schedule(wheel().now(), kOnlyPort, kDoorbell, number);
}

/// Numbers are not reused until they wrap, so a late packet never reaches the wrong queue pair.
Hca::QueuePair& Hca::open(Priority priority) {
  do {
    next_number_ = (next_number_ + 1) % (1U << Event::kArgumentBits);
  } while (is_open(next_number_));
  QueuePair& pair =
      queue_pairs_.emplace(next_number_, QueuePair{SendQueue(link().framing, config_.reliability)})
          .first->second;
  pair.header.source = host_;
  pair.header.queue_pair = next_number_;
  pair.header.priority = priority;
  pair.header.entropy = static_cast<std::uint16_t>(kFirstUdpPort + random_.below(kUdpPorts));
  return pair;
}

Hca::QueuePair* Hca::find(QueuePairNumber number) {
  const auto entry = queue_pairs_.find(number);
  return entry == queue_pairs_.end() ? nullptr : &entry->second;
}

Slot Hca::on_packet(PortId port, const Packet& packet, Picoseconds /*head_ps*/,
                    Picoseconds tail_ps) {
  ++arriving_;
  const Slot slot = pool_.add({packet});
  schedule(tail_ps, port, kPacketArrives, slot);
  return slot;
}

void Hca::on_abort(PortId /*port*/, Slot slot, Picoseconds /*tail_ps*/) {
  pool_[slot].is_corrupt = true;
}

void Hca::prefetch_early(const Event& /*event*/) const {
  prefetch<5>(&host_);
  prefetch_ports();
}

void Hca::prefetch_late(const Event& event) const {
  if (event.kind() == kPacketArrives) prefetch(&pool_[event.argument()]);
  prefetch<Port::kHotLines>(&port(kOnlyPort));
  prefetch(lanes_.data());
}

void Hca::on_events(Picoseconds now, const std::vector<Event>& events) {
  for (const Event& event : events) handle(event);
  transmit(now);
  if (!reports_.empty()) deliver_reports(now);
}

void Hca::handle(const Event& event) {
  if (event.kind() == kPacketArrives) {
    receive(event.argument(), event.time());
  } else if (event.kind() < kFirstDeviceEvent) {
    port(kOnlyPort).handle(event);
  } else if (event.kind() == kDatagramLeft) {
    reports_.push_back({leaving_datagram_, Report::kCompleted});
  } else if (event.kind() == kNoticeDue) {
    queue_response(event.argument());
  } else if (QueuePair* pair = find(event.argument())) {
    handle(event, *pair);
  }
}

void Hca::handle(const Event& event, QueuePair& pair) {
  const Picoseconds now = event.time();
  switch (event.kind()) {
    case kReactionDue:
      pair.control->on_congestion_notice(now);
      break;
    case kAckTimeout:
      check_timeout(pair, now);
      break;
    case kPacingEnds:
      if (pair.turn == Turn::kPaced && now >= pair.paced_until_ps) leave_turn(pair);
      [[fallthrough]];
    default:
      update_turn(pair, now);
  }
}

void Hca::receive(Slot slot, Picoseconds now) {
  const StoredPacket stored = pool_[slot];
  const Packet& packet = stored.packet;
  pool_.remove(slot);
  --arriving_;

  Port& input = port(kOnlyPort);
  if (stored.is_corrupt) {
    input.counters().count_drop(DropCause::kLinkLoss);
    return;
  }
  if (!input.accept(packet, lane_of(packet))) return;
  input.release(lane_of(packet), packet.frame_bytes);
  ++counters_.packets_arrived;
  if (packet.opcode == Opcode::kDatagram) {
    listener_.on_delivery(packet, now);
  } else if (carries_data(packet.opcode)) {
    receive_request(packet, now);
  } else {
    receive_response(packet, now);
  }
}

void Hca::receive_request(const Packet& packet, Picoseconds now) {
  const auto entry = inbound_.find(inbound_key(packet.source, packet.queue_pair));
  if (entry == inbound_.end()) return;  // a repeat that outlived its connection
  auto& [responder, next_notice_ps] = entry->second;

  const CongestionScheme& congestion = config_.congestion;
  if (packet.congestion_marked && congestion.make_control && now >= next_notice_ps) {
    next_notice_ps = now + congestion.notice_interval_ps;
    ++counters_.congestion_notices;
    const Slot notice = make_response(packet, Opcode::kCongestionNotice, 0);
    pool_[notice].packet.priority = congestion.notice_priority;
    if (congestion.notice_delay_ps == 0) {
      queue_response(notice);
    } else {
      schedule(now + congestion.notice_delay_ps, kOnlyPort, kNoticeDue, notice);
    }
  }

  const Responder::Verdict verdict = responder.receive(packet.sequence);
  if (verdict == Responder::Verdict::kAccept) listener_.on_delivery(packet, now);
  if (verdict == Responder::Verdict::kNewGap) {
    queue_response(make_response(packet, Opcode::kNak, responder.expected()));
  } else if (verdict != Responder::Verdict::kKnownGap && packet.wants_ack) {
    const std::uint32_t last_taken = wrap_sequence(std::int64_t{responder.expected()} - 1);
    queue_response(make_response(packet, Opcode::kAck, last_taken));
  }
}

void Hca::receive_response(const Packet& packet, Picoseconds now) {
  QueuePair* pair = find(packet.queue_pair);
  if (pair == nullptr) return;
  if (packet.opcode != Opcode::kCongestionNotice) {
    pair->sends.on_response(packet, now, completed_);
    for (const RequestId id : completed_) reports_.push_back({id, Report::kCompleted});
    completed_.clear();
    update_turn(*pair, now);
  } else if (pair->control) {
    schedule(now + config_.congestion.reaction_delay_ps, kOnlyPort, kReactionDue,
             packet.queue_pair);
  }
}

Slot Hca::make_response(const Packet& request, Opcode opcode, std::uint32_t sequence) {
  Packet response;
  response.source = host_;
  response.destination = request.source;
  response.queue_pair = request.queue_pair;
  response.sequence = sequence;
  response.frame_bytes = static_cast<std::uint16_t>(link().framing.frame_bytes(opcode));
  response.entropy = request.entropy;
  response.opcode = opcode;
  response.priority = request.priority;
  return pool_.add({response});
}

void Hca::queue_response(Slot slot) {
  const Lane lane = lane_of(pool_[slot].packet);
  lane_state(lane).responses.push(pool_, slot);
  backlog_ |= lane_bit(lane);
}

void Hca::check_timeout(QueuePair& pair, Picoseconds now) {
  pair.timeout_alarm.ring(now);
  if (now >= pair.sends.deadline()) {
    ++counters_.timeouts;
    if (!pair.sends.on_timeout()) {
      for (const RequestId id : pair.sends.unfinished()) reports_.push_back({id, Report::kFailed});
      close(pair.header.queue_pair);
      return;
    }
  }
  update_turn(pair, now);
}

/// Brings a queue pair's place in line, and its timer, up to date with its send queue.
void Hca::update_turn(QueuePair& pair, Picoseconds now) {
  if (pair.timeout_alarm.arm(pair.sends.deadline())) {
    schedule(pair.sends.deadline(), kOnlyPort, kAckTimeout, pair.header.queue_pair);
  }
  if (!pair.sends.has_packet()) {
    leave_turn(pair);
  } else if (pair.turn == Turn::kIdle && now < pair.paced_until_ps) {
    pair.turn = Turn::kPaced;
    ++paced_pairs_;
    schedule(pair.paced_until_ps, kOnlyPort, kPacingEnds, pair.header.queue_pair);
  } else if (pair.turn == Turn::kIdle) {
    pair.turn = Turn::kReady;
    lane_state(lane_of(pair.header)).ready.push_back(&pair);
    backlog_ |= lane_bit(lane_of(pair.header));
  }
}

void Hca::leave_turn(QueuePair& pair) {
  if (pair.turn == Turn::kPaced) {
    --paced_pairs_;
  } else if (pair.turn == Turn::kReady) {
    auto& ready = lane_state(lane_of(pair.header)).ready;
    ready.erase(std::find(ready.begin(), ready.end(), &pair));
    update_backlog(lane_of(pair.header));
  }
  pair.turn = Turn::kIdle;
}

void Hca::transmit(Picoseconds now) {
  Port& output = port(kOnlyPort);
  const Lane lane = output.arbitrate(backlog_, now, [&](Lane waiting) {
    const LaneState& state = *lanes_[waiting];
    return state.responses.empty() ? state.ready.front()->sends.next_frame_bytes()
                                   : pool_[state.responses.front()].packet.frame_bytes;
  });
  if (lane != kNoLane) {
    LaneState& state = *lanes_[lane];
    if (state.responses.empty()) {
      send_data(lane, now);
    } else {
      const Slot slot = state.responses.pop(pool_);
      Packet response = pool_[slot].packet;
      pool_.remove(slot);
      response.sent_ps = now;
      output.send(response, lane, now);
    }
    update_backlog(lane);
    if (backlog_ != 0) output.wake_at(output.free_at());
  }
  counters_.throttled.set(false, now);
  counters_.throttled.set(backlog_ == 0 && paced_pairs_ > 0, std::max(now, output.free_at()));
}

void Hca::send_data(Lane lane, Picoseconds now) {
  Port& output = port(kOnlyPort);
  QueuePair& pair = *lanes_[lane]->ready.front();
  lanes_[lane]->ready.pop_front();
  pair.turn = Turn::kIdle;

  auto [packet, is_repeat, finishes] = pair.sends.emit(now);
  packet.sent_ps = now;
  packet.source = host_;
  packet.queue_pair = pair.header.queue_pair;
  packet.entropy = pair.header.entropy;
  packet.priority = pair.header.priority;
  const Picoseconds tail_ps = output.send(packet, lane, now);
  counters_.retransmits += is_repeat ? 1 : 0;
  if (finishes) reports_.push_back({*finishes, Report::kSent});
  if (finishes && packet.opcode == Opcode::kDatagram) {
    leaving_datagram_ = *finishes;
    schedule(tail_ps, kOnlyPort, kDatagramLeft);
  }

  if (pair.control) {
    const double slowing =
        static_cast<double>(output.config().cable.rate) / pair.control->rate(now);
    if (slowing > 1)
      pair.paced_until_ps = now + std::llround(static_cast<double>(tail_ps - now) * slowing);
  }
  update_turn(pair, now);
}

/// Reports wait until the adapter's own work is done, so that the listener may call back in.
void Hca::deliver_reports(Picoseconds now) {
  for (const auto [id, kind] : reports_) {
    if (kind == Report::kSent) {
      listener_.on_sent(id, now);
    } else {
      listener_.on_completion(id, kind == Report::kCompleted, now);
    }
  }
  reports_.clear();
}

Hca::LaneState& Hca::lane_state(Lane lane) {
  if (!lanes_[lane]) lanes_[lane] = std::make_unique<LaneState>();
  return *lanes_[lane];
}

void Hca::update_backlog(Lane lane) {
  if (lanes_[lane]->responses.empty() && lanes_[lane]->ready.empty()) {
    backlog_ = without(backlog_, lane_bit(lane));
  }
}

}  // namespace weft
