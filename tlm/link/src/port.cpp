// The path of frames through a Port. port_setup.cpp builds the port, and port_report.cpp reports on
// it.

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <weft/link/credit_flow_control.hpp>
#include <weft/link/port.hpp>

#include "flit_timers.hpp"
#include "port_cold_state.hpp"
#include "shaper.hpp"

namespace weft {

const LinkRetry* Port::retry() const { return has_retry_ ? cold_->retry.get() : nullptr; }

FlitSender& Port::flit_sender() const { return *cold_->flit_sender; }
FlitReceiver& Port::flit_receiver() const { return *cold_->flit_receiver; }

DeviceWatcher& Port::watcher() const { return *cold_->device.watcher(); }

// Sending.

Picoseconds Port::send(Packet packet, Lane lane, Picoseconds now) {
  if (!has_fast_path_ || packet.is_corrupt) return send_by_call(std::move(packet), lane, now);
  const Slot slot = pool_.add();
  pool_[slot].packet = std::move(packet);
  return forward(slot, lane, now);
}

Picoseconds Port::forward(Slot slot, Lane lane, Picoseconds now) {
  Descriptor& descriptor = pool_[slot];
  if (!has_fast_path_ || descriptor.packet.is_corrupt)
    return send_by_call(pool_.take(slot), lane, now);
  const Picoseconds duration_ps = start_packet(descriptor.packet, lane, now);
  sending_lane_ = lane;
  outlet_.announce(scheduler_, descriptor, slot, now + latency_ps_, duration_ps);
  return now + duration_ps;
}

Picoseconds Port::send_by_call(Packet packet, Lane lane, Picoseconds now) {
  Transfer transfer{start_packet(packet, lane, now), std::move(packet)};
  const Picoseconds tail_ps = wire_.free_at();
  if (has_flits()) flit_sender().on_start(transfer, lane, now);
  if (has_retry_) cold_->is_last_packet_kept = !is_down_;
  if (is_watched_)
    watcher().on_send(address_.port(), *cold_->last_sent = transfer.packet, lane, tail_ps);
  if (is_down_) {
    counters_.count_drop(DropCause::kLinkDown);
    if (is_watched_) watcher().on_drop(address_.port(), transfer.packet, DropCause::kLinkDown);
  } else {
    if (has_retry_) cold_->retry->on_send(transfer, lane, now);
    announce_packet(transfer, lane, now);
  }
  return tail_ps;
}

/// Returns the packet's duration on the wire.
Picoseconds Port::start_packet(const Packet& packet, Lane lane, Picoseconds now) {
  const Bytes frame_bytes = packet.frame_bytes;
  counters_.count_sent(packet);
  const Picoseconds duration_ps = occupy_wire(frame_bytes + gap_bytes_, now);
  if (has_asked_) notify_scheduler(lane, frame_bytes, now);
  if (has_lane(metered_, lane) && !is_down_)
    flow_control_.visit([&](auto& control) { control.on_send(lane, frame_bytes); });
  return duration_ps;
}

void Port::send_timer(Bytes wire_bytes, unsigned timer, std::uint32_t argument, Picoseconds now) {
  const Picoseconds tail_ps = now + occupy_wire(wire_bytes, now) + latency_ps_ + outlet_.ingress_ps;
  scheduler_.schedule({tail_ps, outlet_.address, kFirstFlowControlTimer + timer, argument});
}

void Port::replay(Transfer transfer, Lane lane, Picoseconds now) {
  ++counters_.replays;
  transfer.is_replay = true;
  transfer.duration_ps = occupy_wire(transfer.packet.frame_bytes + gap_bytes_, now);
  if (is_watched_) watcher().on_replay(address_.port(), transfer.packet, wire_.free_at());
  announce_packet(transfer, lane, now);
}

void Port::announce_flush(Transfer& notice, LaneMask lanes, Picoseconds now) {
  call_peer(LinkPhase::kRetry, notice, std::max(now, wire_.free_at()));
  for (LaneMask rest = lanes & metered_; rest != 0; rest = without_lowest(rest))
    flow_control_->on_abort(lowest_lane(rest), now);
}

bool Port::send_control(LinkPhase phase, Transfer& transfer, Bytes wire_bytes, Picoseconds now) {
  const bool uses_sideband = has_flits() && flit_sender().has_sideband();
  transfer.duration_ps =
      uses_sideband ? flit_sender().use_sideband(now) : occupy_wire(wire_bytes, now);
  transfer.packet.frame_bytes = static_cast<std::uint16_t>(wire_bytes);
  if (is_watched_ && !uses_sideband) watcher().on_control_frame(address_.port(), wire_.free_at());
  const bool is_corrupt = is_corrupted(wire_bytes);
  if (has_retry_ && phase != LinkPhase::kRetry)
    cold_->retry->on_control(phase, transfer, is_corrupt, now);
  if (is_corrupt) return false;
  call_peer(phase, transfer, now);
  return true;
}

void Port::abort(Picoseconds now) {
  if (has_retry_ && cold_->is_last_packet_kept) cold_->retry->on_stomp();
  announce_bad_crc(true, now);
}

/// Announces a bad CRC for the packet being sent. With `is_stomp` the device caused it, and
/// otherwise the link did.
void Port::announce_bad_crc(bool is_stomp, Picoseconds now) {
  if (sending_lane_ == kNoLane) return;
  Transfer transfer;
  transfer.packet.is_corrupt = is_stomp;
  call_peer(LinkPhase::kAbort, transfer, now);
  if (has_lane(metered_, sending_lane_)) flow_control_->on_abort(sending_lane_, now);
  sending_lane_ = kNoLane;
}

bool Port::may_send(Lane lane, Bytes frame_bytes) const {
  return flow_control_.visit([&](auto& control) { return control.may_send(lane, frame_bytes); });
}

Bytes Port::uncredited_bytes() const {
  return flow_control_.visit([](auto& control) { return control.uncredited_bytes(); });
}

bool Port::has_control_frame(Picoseconds now) const {
  return !is_down_ && ((frames_due_ & kRetryFrame) != 0 ||
                       flow_control_.visit([&](auto& control) { return control.has_frame(now); }));
}

[[gnu::flatten]] void Port::send_control_frame(Picoseconds now) {
  if (is_blocked_) counters_.waiting.set(false, now);
  sending_lane_ = kNoLane;
  if (has_retry_) cold_->without_room.set(false, now);
  if (has_retry_ && ((frames_due_ & kFlowControlFrame) == 0 || !flow_control_->has_frame(now))) {
    cold_->retry->send_frame(now);
  } else {
    flow_control_.visit([&](auto& control) { control.send_frame(now); });
  }
}

void Port::note_blocked(LaneMask waiting, LaneMask ready, Picoseconds now) {
  is_blocked_ = ready != waiting;
  counters_.waiting.set(waiting != 0 && ready == 0, now);
  const LaneMask blocked = without(waiting, ready);
  counters_.blockage.note(blocked, now);
  if (!is_watched_) return;
  watcher().on_hold(address_.port(), PortHold::kPause, blocked & held_);
  watcher().on_hold(address_.port(), PortHold::kCredits, without(blocked, held_));
}

Lane Port::arbitrate_flits(LaneMask waiting, const HeadPackets& heads, Picoseconds now) {
  return flit_sender().arbitrate(waiting, heads, now);
}

Lane Port::pick(LaneMask ready, const HeadPackets& heads, Picoseconds now) {
  if (has_retry_) {
    cold_->without_room.set(!is_down_ && !cold_->retry->has_room(), now);
    const bool is_full = cold_->without_room.running();
    if (is_watched_)
      watcher().on_hold(address_.port(), PortHold::kReplayBuffer, is_full ? ready : 0);
    if (is_full) return kNoLane;
  }
  if (!tx_scheduler_) make_tx_scheduler();
  const auto [lane, not_before_ps] = tx_scheduler_->pick(ready, heads, now);
  if (lane == kNoLane ? not_before_ps <= now : lane > kNoLane || !has_lane(ready, lane))
    throw std::logic_error(
        "a transmit scheduler chose neither a lane that is ready nor a later time");
  if (lane != kNoLane && !is_held_back_) return lane;
  hold_back(lane == kNoLane ? not_before_ps : kNever, now);
  if (is_watched_)
    watcher().on_hold(address_.port(), PortHold::kScheduler, is_held_back_ ? ready : 0);
  return lane;
}

void Port::make_tx_scheduler() {
  tx_scheduler_ = cold_->device.link().layer_of(config_.cable).scheduler.make(context());
  if (cold_->qos->is_shaped())
    tx_scheduler_ = std::make_unique<Shaper>(*cold_->qos, std::move(tx_scheduler_));
}

/// Holds all lanes back until this time. kNever ends the hold.
void Port::hold_back(Picoseconds until_ps, Picoseconds now) {
  cold_->held_back.set(is_held_back_ = until_ps != kNever, now);
  if (is_held_back_) wake_at(cold_->held_back_until_ps = until_ps);
}

void Port::notify_scheduler(Lane lane, Bytes frame_bytes, Picoseconds now) {
  tx_scheduler_->on_send(lane, frame_bytes, now);
}

void Port::announce_packet(Transfer& transfer, Lane lane, Picoseconds now) {
  const bool is_stomped = transfer.packet.is_corrupt;
  if (is_stomped) transfer.packet.is_corrupt = false;  // the abort below notifies the peer
  call_peer(LinkPhase::kPacket, transfer, now);
  sending_lane_ = lane;
  if (!is_corrupted(transfer.packet.frame_bytes) && !is_stomped) return;
  if (is_watched_ && !has_retry_)
    watcher().on_drop(address_.port(), transfer.packet, DropCause::kLinkLoss);
  announce_bad_crc(is_stomped, now);
}

void Port::call_peer(LinkPhase phase, Transfer& transfer, Picoseconds now) {
  sc_core::sc_time delay = link_delay(now + latency_ps_ - scheduler_.kernel_time());
  peer_->nb_transport_fw(transfer, phase, delay);
}

Picoseconds Port::occupy_wire(Bytes wire_bytes, Picoseconds now) {
  const Picoseconds duration_ps = wire_.send(wire_bytes, now) - now;
  counters_.busy_ps += duration_ps;
  return duration_ps;
}

bool Port::draw_error(Bytes frame_bytes) {
  if (has_flits()) return false;  // FlitSender replays errors instead
  const double bits = 8 * static_cast<double>(frame_bytes);
  const double by_bits = -std::expm1(bits * std::log1p(-cold_->errors.of_bit));
  return cold_->random.chance(cold_->errors.with({config_.cable.loss}).with({by_bits}).of_frame);
}

// Receiving.

void Port::Inlet::note(Descriptor& arrival, Slot its_slot, Picoseconds arrival_ps,
                       Picoseconds duration_ps) {
  const Picoseconds head_ps = arrival_ps + ingress_ps;
  ++packets_announced;
  slot = its_slot;
  arrival.ingress = address.port();
  arrival.head_ps = head_ps;
  arrival.tail_ps = tail_ps = head_ps + duration_ps;
}

void Port::Inlet::announce(Scheduler& scheduler, Descriptor& arrival, Slot its_slot,
                           Picoseconds arrival_ps, Picoseconds duration_ps) {
  const Picoseconds head_ps = arrival_ps + ingress_ps;
  note(arrival, its_slot, arrival_ps, duration_ps);
  const Bytes frame_bytes = arrival.packet.frame_bytes;
  const Picoseconds intake_ps = header_ps == 0 ? duration_ps
                                : frame_bytes >= kCutThroughBytes || header_ps == kAtHeadPs
                                    ? Picoseconds{header_ps}
                                    : header_time(frame_bytes, rate);
  scheduler.schedule({head_ps + intake_ps, address, kPacketArrives, its_slot});
}

[[gnu::flatten]] tlm::tlm_sync_enum Port::nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                                          sc_core::sc_time& delay) {
  const Picoseconds arrival_ps = scheduler_.kernel_time() + from_sc_time(delay);
  if (phase != LinkPhase::kPacket) {
    receive_control(phase, transfer, arrival_ps + inlet_->ingress_ps + transfer.duration_ps);
    return tlm::TLM_COMPLETED;
  }
  const Slot slot = pool_.add();
  pool_[slot].packet = transfer.packet;
  if (has_flits()) {
    flit_receiver().on_packet(slot, arrival_ps, transfer.duration_ps);
  } else {
    inlet_->announce(scheduler_, pool_[slot], slot, arrival_ps, transfer.duration_ps);
  }
  if (has_retry_) cold_->retry->on_announced(transfer);
  return tlm::TLM_COMPLETED;
}

[[gnu::flatten]] void Port::receive_control(LinkPhase phase, const Transfer& transfer,
                                            Picoseconds tail_ps) {
  if (phase == LinkPhase::kRetry) {
    if (has_retry_) cold_->retry->on_frame(transfer, tail_ps);
  } else if (phase == LinkPhase::kGap) {
    if (has_flits()) flit_receiver().on_gap(transfer, tail_ps - transfer.duration_ps);
  } else if (phase != LinkPhase::kAbort) {
    flow_control_.visit([&](auto& control) { control.on_frame(phase, transfer, tail_ps); });
  } else if (scheduler_.now() < inlet_->tail_ps) {
    ++counters_.receive_errors;
    if (has_retry_ && transfer.packet.is_corrupt) cold_->stomped_tails.push(inlet_->tail_ps);
    schedule(std::min(tail_ps, inlet_->tail_ps - 1), kAbortArrives, inlet_->slot);
  }
}

bool Port::accept(const Descriptor& arrival, Lane lane, Picoseconds now) {
  if ((arrival.packet.is_corrupt || has_retry_) && !passes_crc(arrival, now)) return false;
  const Bytes frame_bytes = arrival.packet.frame_bytes;
  ++counters_.packets_received;
  counters_.bytes_received += frame_bytes;
  if (!has_lane(metered_, lane) ||
      flow_control_.visit([&](auto& control) { return control.on_receive(lane, frame_bytes); }))
    return true;
  cold_->device.count_drop(address_.port(), arrival.packet, DropCause::kCreditOverrun);
  return false;
}

/// Under cut-through, the CRC arrives too late to stop the packet.
bool Port::passes_crc(const Descriptor& arrival, Picoseconds now) {
  if (now < arrival.tail_ps) return true;
  if (has_retry_) {
    // A packet that was already bad when it was sent is not replayed. It uses up its sequence
    // number, and is dropped.
    Fifo<Picoseconds>& stomped = cold_->stomped_tails;
    const bool is_stomped = !stomped.empty() && stomped.front() == arrival.tail_ps;
    if (is_stomped) stomped.pop();
    if (!cold_->retry->on_arrival(arrival.packet.is_corrupt && !is_stomped, now)) {
      ++counters_.retry_discards;
      return false;
    }
  }
  if (arrival.packet.is_corrupt)
    cold_->device.count_drop(address_.port(), arrival.packet, DropCause::kLinkLoss);
  return !arrival.packet.is_corrupt;
}

void Port::release(Lane lane, Bytes frame_bytes) {
  if (has_lane(metered_, lane))
    flow_control_.visit([&](auto& control) { control.on_release(lane, frame_bytes); });
}

void Port::handle(const Event& event) {
  const unsigned timer = event.kind() - kFirstFlowControlTimer;
  if (event.kind() < kFirstFlowControlTimer || event.kind() >= kRetryTimer)
    return handle_rare(event);
  flow_control_.visit(
      [&](auto& control) { control.on_timer(timer, event.argument(), event.time()); });
}

void Port::handle_rare(const Event& event) {
  if (event.kind() == kRetryTimer && has_flits()) {
    if (event.argument() == kFlitSenderDue) return flit_sender().on_timer(event.time());
    flit_receiver().on_timer(event.argument(), event.time());
  } else if (event.kind() == kRetryTimer) {
    cold_->without_room.set(false, event.time());  // restarts when a packet next finds no room
    cold_->retry->on_timer(event.argument(), event.time());
  } else if (event.kind() == kAbortArrives) {
    cold_->device.on_abort(address_.port(), event.argument());
  }
}

}  // namespace weft
