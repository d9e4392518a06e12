#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <weft/link/device_watcher.hpp>
#include <weft/link/flit_sender.hpp>

#include "flit_timers.hpp"

namespace weft {
namespace {

const Counter kPreemptions(
    "link.preemptions",
    "Packets that pre-empted another packet, and were sent in the middle of it.");

const Resource kTimeInTransferReplays{
    Resource::Kind::kShortage,
    "link-level replay, which held the link {} (see link.loss and the faults)"};

}  // namespace

FlitSender::FlitSender(const PortContext& context, Random& random)
    : port_(context.port), random_(random), format_(context.link.framing.flits.value()) {
  if (const auto& make = context.link.layer_of(context.config.cable).preemption.make)
    preemption_ = make(context);
}

FlitSender::Outgoing* FlitSender::find(Lane lane, Picoseconds now) {
  Outgoing& outgoing = lane == outer_.lane ? outer_ : inner_;
  return lane == outgoing.lane && now < outgoing.progress.tail_ps() ? &outgoing : nullptr;
}

Picoseconds FlitSender::tail_ps(Lane lane) const {
  if (lane == outer_.lane) return outer_.progress.tail_ps();
  return lane == inner_.lane ? inner_.progress.tail_ps() : Picoseconds{0};
}

bool FlitSender::is_overdue(Lane lane, Picoseconds now) const {
  const Outgoing& outgoing = lane == outer_.lane ? outer_ : inner_;
  return now < tail_ps(lane) && now >= outgoing.start_ps + outgoing.duration_ps;
}

// Choosing.

Lane FlitSender::arbitrate(LaneMask waiting, const HeadPackets& heads, Picoseconds now) {
  send_control_frame(now);
  last_waiting_ = waiting;
  if (now >= port_.free_at())
    return port_.choose(waiting, now, [&](Lane lane) { return heads[lane]; });
  if (waiting == 0) return kNoLane;
  port_.wake_at(port_.free_at());
  const bool may_break = now < outer_.progress.tail_ps() && !port_.is_down_;
  return may_break ? preempt(waiting & lanes_above_, heads, now) : kNoLane;
}

void FlitSender::send_control_frame(Picoseconds now) {
  const auto is_owed = [&] {
    return (port_.frames_due_ & Port::kFlowControlFrame) != 0 && port_.has_control_frame(now);
  };
  const auto free_ps = [&] {
    return has_sideband() ? std::max(sideband_free_ps_, replay_ends_ps_) : port_.free_at();
  };
  if (now >= free_ps() && is_owed()) port_.send_control_frame(now);
  if (now < free_ps() && is_owed()) port_.wake_at(free_ps());
}

Picoseconds FlitSender::use_sideband(Picoseconds now) {
  sideband_free_ps_ = now + time_to_send(kTransferPacketBytes, port_.rate());
  return sideband_free_ps_ - now;
}

Lane FlitSender::preempt(LaneMask waiting, const HeadPackets& heads, Picoseconds now) {
  LaneMask ready = without(waiting, port_.held_);
  for (LaneMask rest = ready & port_.metered_; rest != 0; rest = without_lowest(rest)) {
    const Lane lane = lowest_lane(rest);
    if (!port_.may_send(lane, heads[lane].frame_bytes)) ready = without(ready, lane_bit(lane));
  }
  const Lane lane = ready == 0 ? kNoLane : preemption_->pick(ready, heads, inserted_bytes_);
  if (lane == kNoLane) return kNoLane;
  if (lane > kNoLane || !has_lane(ready, lane))
    throw std::logic_error("a pre-emption policy chose a lane that is not ready");
  if (const Picoseconds break_ps = next_break_ps(now); break_ps > now) {
    port_.wake_at(break_ps);
    return kNoLane;
  }
  port_.has_asked_ = false;
  return lane;
}

/// The next time at which the outer packet can be pre-empted. That is the end of a flit, after the
/// header that the next switch needs for routing.
Picoseconds FlitSender::next_break_ps(Picoseconds now) const {
  const Bytes frame_bytes = outer_.frame_bytes;
  const Picoseconds header_ps = scale(outer_.duration_ps, kCutThroughBytes, frame_bytes);
  const Picoseconds from_ps =
      std::max({outer_.start_ps + header_ps, inner_.progress.tail_ps(), replay_ends_ps_});
  if (now < from_ps) return from_ps;
  const Picoseconds left_ps = outer_.progress.left_at(now);
  if (left_ps == outer_.progress.left_at(now + 1)) return now;  // the packet is already stopped
  const std::int64_t flits = divide_up(frame_bytes, kFlitBytes);
  // Adding a picosecond makes this the inverse of the rounding below.
  const std::int64_t flits_left = ((left_ps + 1) * flits - 1) / outer_.duration_ps;
  return now + left_ps - scale(outer_.duration_ps, flits_left, flits);
}

// Timing.

void FlitSender::on_start(const Transfer& transfer, Lane lane, Picoseconds now) {
  const bool is_inner = now < outer_.progress.tail_ps();
  Outgoing& outgoing = is_inner ? inner_ : outer_;
  outgoing.progress.start(outgoing.start_ps = now, outgoing.duration_ps = transfer.duration_ps);
  outgoing.frame_bytes = transfer.packet.frame_bytes;
  outgoing.lane = lane;
  outgoing.is_announced = !port_.is_down_;
  draw_error(outgoing, 0);
  if (is_inner) {
    ++preemptions_;
    inserted_bytes_ += transfer.packet.frame_bytes;
    make_room(now);
    port_.wake_at(inner_.progress.tail_ps());
  } else {
    inserted_bytes_ = 0;
    lanes_above_ =
        preemption_ && outgoing.is_announced
            ? without(preemption_->lanes_above(lane, transfer.packet.frame_bytes), lane_bit(lane))
            : 0;
    if ((last_waiting_ & lanes_above_) != 0) port_.wake_at(next_break_ps(now));
  }
  set_timer();
}

void FlitSender::hold(Lane lane, Picoseconds until_ps, Picoseconds left_ps, Picoseconds now) {
  if (Outgoing* outgoing = find(lane, now)) hold(*outgoing, until_ps, left_ps, now);
}

void FlitSender::hold(Outgoing& outgoing, Picoseconds until_ps, Picoseconds left_ps,
                      Picoseconds now) {
  if (!outgoing.progress.hold(until_ps, left_ps, now)) return;
  if (&outgoing == &inner_) make_room(now);
  port_.wire_.hold_until(outer_.progress.tail_ps());
  announce_gap(outgoing, until_ps, left_ps, now);
}

/// Stops the outer packet until the inner packet has been sent.
void FlitSender::make_room(Picoseconds now) {
  const Picoseconds left_ps = outer_.progress.left_at(now);
  outer_.progress.hold(inner_.progress.tail_ps(), left_ps, now);
  port_.wire_.hold_until(outer_.progress.tail_ps());
  announce_gap(outer_, inner_.progress.tail_ps(), left_ps, now);
}

void FlitSender::announce_gap(const Outgoing& outgoing, Picoseconds until_ps, Picoseconds left_ps,
                              Picoseconds now) {
  if (!outgoing.is_announced) return;
  Transfer transfer{std::max<Picoseconds>(0, until_ps - now)};
  transfer.gap = {outgoing.lane, until_ps + left_ps - now - transfer.duration_ps};
  port_.call_peer(LinkPhase::kGap, transfer, now);
  if (port_.is_watched_)
    port_.watcher().on_gap(port_.address_.port(), outgoing.lane, outgoing.progress.tail_ps());
}

// Replay.

/// Draws the position of the packet's next error. The error rate per byte is chosen so that
/// `link.loss` remains the probability that a packet has an error anywhere.
void FlitSender::draw_error(Outgoing& outgoing, Bytes from_bytes) {
  outgoing.error_at_bytes.reset();
  if (!port_.is_lossy_ || !outgoing.is_announced) return;
  const auto frame_bytes = static_cast<double>(outgoing.frame_bytes);
  const double errors_per_byte =
      -std::log1p(-errors_.of_bit) * ratio(format_.transfer_packet_bits, kTransferPacketBytes) -
      std::log1p(-errors_.with({port_.config().cable.loss}).of_frame) / frame_bytes;
  const double at = static_cast<double>(from_bytes) + random_.exponential(1 / errors_per_byte);
  if (at < frame_bytes)
    outgoing.error_at_bytes =
        static_cast<std::int64_t>(at) / kTransferPacketBytes * kTransferPacketBytes;
}

/// When the replay starts. The packet stops before its last flit in the bad transfer packet.
Picoseconds FlitSender::error_due_ps(const Outgoing& outgoing) const {
  if (!outgoing.error_at_bytes) return kNever;
  const Bytes frame_bytes = outgoing.frame_bytes;
  const Bytes after_bytes =
      std::max<Bytes>(0, frame_bytes - *outgoing.error_at_bytes - kTransferPacketBytes);
  const Picoseconds left_ps = scale(outgoing.duration_ps, after_bytes + kFlitBytes, frame_bytes);
  return std::max({outgoing.progress.time_with(left_ps), replay_ends_ps_, outgoing.start_ps + 1});
}

/// The link carries no useful data until the receiver's replay request has come back, in a transfer
/// packet, and the bad transfer packet has been sent again. The repeated one may be corrupted too.
void FlitSender::replay(Outgoing& outgoing, Picoseconds now) {
  const Picoseconds stall_ps =
      port_.config().max_round_trip_ps() + time_to_send(2 * kTransferPacketBytes, port_.rate());
  ++port_.counters().replays;
  replaying_ps_ += stall_ps;
  replay_ends_ps_ = now + stall_ps;
  hold(outgoing, replay_ends_ps_, outgoing.progress.left_at(now), now);
  if (port_.is_watched_) port_.watcher().on_stall(port_.address_.port(), replay_ends_ps_);
  draw_error(outgoing, outgoing.error_at_bytes.value_or(0));
}

void FlitSender::on_timer(Picoseconds now) {
  timer_.ring(now);
  for (Outgoing* outgoing : {&inner_, &outer_}) {
    if (now >= error_due_ps(*outgoing)) replay(*outgoing, now);
  }
  set_timer();
}

void FlitSender::set_timer() {
  const Picoseconds due_ps = std::min(error_due_ps(inner_), error_due_ps(outer_));
  if (timer_.arm(due_ps)) port_.set_retry_timer(due_ps, kFlitSenderDue);
}

void FlitSender::report(const BlockReport& report) const {
  report.add(kPreemptions, preemptions_);
  report.offer(kTimeInTransferReplays, replaying_ps_);
  if (preemption_) preemption_->report(report);
}

}  // namespace weft
