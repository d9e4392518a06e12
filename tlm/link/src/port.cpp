#include <algorithm>

#include <weft/link/device.hpp>
#include <weft/link/port.hpp>

namespace weft {
namespace {

// A control frame waits in the wheel as an event's argument: a lane, and above it either two 12-bit
// credit counts or a 16-bit pause time.
constexpr int kLaneBits = 4;
constexpr int kCreditBits = 12;

std::uint32_t pack(Lane lane, std::uint32_t fields) { return fields << kLaneBits | lane; }
Lane lane_in(const Event& event) { return event.argument() & ((1U << kLaneBits) - 1); }
std::uint32_t fields_in(const Event& event) { return event.argument() >> kLaneBits; }

std::string port_name(PortId id) { return "port" + std::to_string(id); }

}  // namespace

Port::Port(Device& device, PortId id, const PortConfig& config, std::uint64_t seed)
    : pool_(device.pool()),
      wheel_(device.wheel()),
      ingress_ps_(config.near.ingress_ps),
      address_(device.client(), id),
      header_ps_(0),
      is_diverted_(false),
      latency_ps_(config.near.egress_ps + config.cable.delay_ps),
      wire_(config.cable.rate),
      gap_bytes_(static_cast<std::uint8_t>(device.link().framing.gap_bytes())),
      uses_credits_(device.link().uses_credits()),
      is_lossy_(config.cable.loss > 0),
      is_down_(false),
      is_blocked_(false),
      may_pause_(false),
      link_(device.link()),
      credits_(uses_credits_ ? link_.qos.lanes : 0, config.near.lane_blocks,
               config.far.lane_blocks),
      rate_(config.cable.rate),
      pause_generator_(link_.pause_quanta,
                       time_to_send(link_.refresh_quanta * kPauseQuantumBytes, rate_)),
      device_(device),
      config_(config),
      pause_timer_(config.cable.rate),
      random_(seed, device.basename() + ("." + port_name(id))),
      sockets_(std::make_unique<LinkSockets>(port_name(id), *this)) {}

LinkInterface& Port::divert_to(LinkInterface& tap) {
  wheel_.keep_strict_order();
  return dynamic_cast<LinkInterface&>(*std::exchange(peer_, &tap));
}

void Port::divert(LinkInterface& stand_in) {
  wheel_.keep_strict_order();
  diversion_ = &stand_in;
  is_diverted_ = true;
}

void Port::cut_through() {
  constexpr Picoseconds kLongestPs = (Picoseconds{1} << 31) - 1;
  static_assert(time_to_send(kCutThroughBytes, kSlowestRate / 2) <= kLongestPs);
  header_ps_ = static_cast<std::uint32_t>(time_to_send(kCutThroughBytes, rate_)) & 0x7FFFFFFFU;
}

void Port::handle(const Event& event) {
  const Picoseconds now = event.time();
  switch (event.kind()) {
    case kCreditArrives: {
      const Lane lane = lane_in(event);
      const std::int64_t before = credits_.available(lane);
      credits_.take_update(
          {lane, wrap_credits(fields_in(event) >> kCreditBits), wrap_credits(fields_in(event))});
      uncredited_blocks_ -= credits_.available(lane) - before;
      note_credit_change(lane);
      break;
    }
    case kPauseTakesEffect:
      counters_.pauses_received += fields_in(event) != 0 ? 1 : 0;
      pause_timer_.load(lane_in(event), static_cast<std::uint16_t>(fields_in(event)), now);
      update_paused(now);
      break;
    case kPauseExpires:
      expiry_alarm_.ring(now);
      update_paused(now);
      break;
    case kRefreshDue:
      refresh_alarm_.ring(now);
      if (const Picoseconds due = pause_generator_.refresh_at();
          due > now && refresh_alarm_.arm(due)) {
        schedule(due, kRefreshDue);
      }
      break;
    case kCreditRepeatDue:
      repeat_alarm_.ring(now);
      updates_due_ |= updates_to_repeat_;
      break;
    default:
      break;
  }
}

Picoseconds Port::send(const Packet& packet, Lane lane, Picoseconds now) {
  if (is_contended_) scheduler_->charge(packet.frame_bytes);

  ++counters_.packets_sent;
  counters_.data_packets_sent += carries_data(packet.opcode) ? 1 : 0;
  counters_.bytes_sent += packet.frame_bytes;

  Transfer transfer{occupy_wire(packet.frame_bytes + gap_bytes_, now), packet};
  if (is_down_) {
    counters_.count_drop(DropCause::kLinkDown);
    device_.cargo().discard(packet);
    return wire_.free_at();
  }
  if (uses_credits_) {
    const std::int64_t blocks = link_.blocks_in(packet.frame_bytes);
    credits_.send(lane, blocks);
    uncredited_blocks_ += blocks;
  }
  const bool is_stomped = packet.is_corrupt;
  if (is_stomped) transfer.packet.is_corrupt = false;  // the peer learns of it by an abort
  call_peer(LinkPhase::kPacket, transfer, now);  // which may reuse the slot that `packet` is in
  sending_lane_ = lane;
  if (is_corrupted() || is_stomped) abort(now);
  return wire_.free_at();
}

void Port::abort(Picoseconds now) {
  if (sending_lane_ == kNoLane) return;
  Transfer transfer;
  call_peer(LinkPhase::kAbort, transfer, now);
  if (uses_credits_) repeat_update_later(sending_lane_, now);
  sending_lane_ = kNoLane;
}

bool Port::take_credits(Lane lane, Bytes frame_bytes) {
  if (!credits_.receive(lane, link_.blocks_in(frame_bytes))) return false;
  note_credit_change(lane);
  return true;
}

void Port::release(Lane lane, Bytes frame_bytes) {
  if (!uses_credits_) return;
  credits_.release(lane, link_.blocks_in(frame_bytes));
  note_credit_change(lane);
}

void Port::set_down(bool is_down, Picoseconds now) {
  if (is_down && now < wire_.free_at()) abort(now);
  sending_lane_ = kNoLane;
  is_down_ = is_down;
  schedule(now, kWake);
}

void Port::set_rate(BitsPerSecond rate) {
  wire_.set_rate(rate_ = rate);
  if (header_ps_ != 0) cut_through();
  device_.on_rate_change(address_.port(), rate);
}

void Port::set_storm(bool is_storming, Picoseconds now) {
  pause_generator().force(is_storming ? link_.pfc_priorities : 0);
  schedule(now, kWake);
}

bool Port::is_at_rest() const {
  const std::int64_t offered = std::min(config_.far.lane_blocks, kMaxCreditsAdvertised);
  for (Lane lane = 0; lane < static_cast<Lane>(credits_.lane_count()); ++lane) {
    if (credits_.available(lane) != offered) return false;
    if (credits_.free_blocks(lane) != config_.near.lane_blocks) return false;
  }
  return paused_ == 0;
}

[[gnu::flatten]] tlm::tlm_sync_enum Port::nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                                          sc_core::sc_time& delay) {
  if (is_diverted_) return diversion_->nb_transport_fw(transfer, phase, delay);
  const Picoseconds head_ps = wheel_.kernel_time() + from_sc_time(delay) + ingress_ps_;
  const Picoseconds tail_ps = head_ps + transfer.duration_ps;
  if (phase != LinkPhase::kPacket) {
    receive_control(phase, transfer, tail_ps);
    return tlm::TLM_COMPLETED;
  }
  ++packets_announced_;
  announced_tail_ps_ = tail_ps;
  announced_ = pool_.add();
  HeldPacket& held = pool_[announced_];
  held.packet = transfer.packet;
  held.ingress = address_.port();
  held.head_ps = head_ps;
  held.tail_ps = tail_ps;
  schedule(arrival_time(transfer.packet.frame_bytes, head_ps, tail_ps), kPacketArrives, announced_);
  return tlm::TLM_COMPLETED;
}

Picoseconds Port::arrival_time(Bytes frame_bytes, Picoseconds head_ps, Picoseconds tail_ps) const {
  if (header_ps_ == 0) return tail_ps;
  return head_ps + (frame_bytes >= kCutThroughBytes ? header_ps_ : header_time(frame_bytes, rate_));
}

void Port::receive_control(LinkPhase phase, const Transfer& transfer, Picoseconds tail_ps) {
  switch (phase) {
    case LinkPhase::kPacket:
      break;
    case LinkPhase::kAbort:
      if (wheel_.now() >= announced_tail_ps_) break;
      ++counters_.receive_errors;
      device_.on_abort(address_.port(), announced_, announced_tail_ps_);
      break;
    case LinkPhase::kCredit:
      if (const CreditUpdate& update = transfer.credit; update.lane < credits_.lane_count()) {
        const std::uint32_t sent = wrap_credits(update.blocks_sent);
        schedule(tail_ps, kCreditArrives,
                 pack(update.lane, sent << kCreditBits | wrap_credits(update.credit_limit)));
      }
      break;
    case LinkPhase::kPause:
      for (LaneMask rest = transfer.pause.enabled & link_.pfc_priorities; rest != 0;
           rest = without_lowest(rest)) {
        schedule(tail_ps + config_.near.pause_response_ps, kPauseTakesEffect,
                 pack(lowest_lane(rest), transfer.pause.quanta[lowest_lane(rest)]));
      }
      break;
  }
}

void Port::note_blocked(LaneMask waiting, LaneMask ready, Picoseconds now) {
  is_blocked_ = ready != waiting;
  counters_.waiting.set(waiting != 0 && ready == 0, now);
  counters_.blockage.note(without(waiting, ready), now);
}

Lane Port::pick_contended(LaneMask ready) {
  if (!scheduler_) scheduler_ = link_.qos.make_scheduler();
  return scheduler_->pick(ready);
}

void Port::send_control_frame(Picoseconds now) {
  counters_.waiting.set(false, now);
  sending_lane_ = kNoLane;
  if (updates_due_ != 0) {
    send_credit_update(now);
  } else {
    send_pause_frame(now);
  }
}

void Port::send_credit_update(Picoseconds now) {
  // Lanes take turns, so that one whose credits flow fast cannot hold back another's.
  const auto later = static_cast<LaneMask>(updates_due_ & ~1U << last_updated_lane_);
  const Lane lane = last_updated_lane_ = lowest_lane(later != 0 ? later : updates_due_);
  updates_due_ = without(updates_due_, lane_bit(lane));
  ++counters_.credit_updates_sent;

  Transfer transfer{occupy_wire(kCreditUpdateWireBytes, now)};
  transfer.credit = credits_.advertise(lane);
  if (is_corrupted()) {
    repeat_update_later(lane, now);
    return;
  }
  updates_to_repeat_ = without(updates_to_repeat_, lane_bit(lane));
  call_peer(LinkPhase::kCredit, transfer, now);
}

void Port::send_pause_frame(Picoseconds now) {
  Transfer transfer{occupy_wire(kPauseFrameWireBytes, now)};
  transfer.pause = pause_generator_.take_frame(now);
  may_pause_ = !pause_generator_.is_quiet();
  for (LaneMask rest = transfer.pause.enabled; rest != 0; rest = without_lowest(rest)) {
    ++(transfer.pause.quanta[lowest_lane(rest)] != 0 ? counters_.pauses_sent
                                                     : counters_.resumes_sent);
  }
  if (refresh_alarm_.arm(pause_generator_.refresh_at())) {
    schedule(pause_generator_.refresh_at(), kRefreshDue);
  }
  if (!is_corrupted()) call_peer(LinkPhase::kPause, transfer, now);
}

Picoseconds Port::occupy_wire(Bytes wire_bytes, Picoseconds now) {
  const Picoseconds duration_ps = wire_.send(wire_bytes, now) - now;
  counters_.busy_ps += duration_ps;
  return duration_ps;
}

/// Real ports repeat their updates all the time. Only a repeat that follows a loss can change
/// anything, so only those are simulated, and an idle link costs nothing.
void Port::repeat_update_later(Lane lane, Picoseconds now) {
  updates_to_repeat_ |= lane_bit(lane);
  const Picoseconds due = now + time_to_send(kCreditRepeatBytes, config_.cable.rate);
  if (repeat_alarm_.arm(due)) schedule(due, kCreditRepeatDue);
}

void Port::note_credit_change(Lane lane) {
  if (credits_.update_pending(lane)) updates_due_ |= lane_bit(lane);
}

void Port::update_paused(Picoseconds now) {
  paused_ = pause_timer_.paused(now);
  counters_.paused.set(paused_ != 0, now);
  const Picoseconds expiry = pause_timer_.next_expiry(now);
  if (expiry_alarm_.arm(expiry)) schedule(expiry, kPauseExpires);
}

}  // namespace weft
