
#include <utility>

#include <fmt/format.h>

#include <weft/link/credit_manager.hpp>
#include <weft/link/detail/replay_loop.hpp>
#include <weft/link/link_rules.hpp>

#include "retry_signal.hpp"

namespace weft {

LinkRules::LinkRules(LinkConfig link, const PortConfig& port)
    : link_(std::move(link)),
      credited_(link_.credited_lanes(port.cable)),
      pausable_(link_.pausable_lanes(port.cable)),
      rate_(port.cable.rate),
      may_slow_(port.cable.may_slow) {
  const auto describe = [&](Sender& sender, const LinkEnd& own, const LinkEnd& other) {
    sender.latency_ps = own.egress_ps + port.cable.delay_ps;
    sender.ingress_ps = own.ingress_ps;
    sender.pause_response_ps = own.pause_response_ps;
    sender.may_respond_sooner = own.may_respond_sooner;
    sender.credit_window = std::min(other.lane_blocks, link_.max_credits());
    sender.blocks_allowed.fill(sender.credit_window);
  };
  describe(senders_[0], port.near, port.far);
  describe(senders_[1], port.far, port.near);
  if (const auto& replay = link_.layer_of(port.cable).replay) {
    const ReplayLoop loop(link_.framing, *replay, port);
    replay_frames_ = loop.buffer_frames();
    replay_bytes_ = loop.buffer_bytes();
  }
}

Bytes LinkRules::wire_bytes_of(LinkPhase phase, const Transfer& transfer) const {
  if (phase == LinkPhase::kPacket) return transfer.packet.frame_bytes + link_.framing.gap_bytes();
  if (phase == LinkPhase::kCredit) return link_.framing.credit_update_bytes();
  if (phase == LinkPhase::kPause) return kPauseFrameWireBytes;
  if (phase == LinkPhase::kCreditsFreed) return kOrderedSetBytes;
  if (phase == LinkPhase::kCreditsConsumed) return kCreditSyncWireBytes;
  return transfer.packet.frame_bytes;
}

std::optional<std::string> LinkRules::observe(int side, LinkPhase phase, const Transfer& transfer,
                                              Picoseconds arrival_ps) {
  Sender& sender = senders_[side == 0 ? 0 : 1];
  if (phase == LinkPhase::kRetry && replay_frames_ > 0 &&
      signal_of(transfer) == RetrySignal::kFlush) {
    sender.unacknowledged.clear();
    sender.unacknowledged_bytes = 0;
    return std::nullopt;
  }
  if (phase == LinkPhase::kGap)
    return link_.framing.flits ? check_gap(sender, transfer, arrival_ps)
                               : "a link without flits has a gap in a packet";
  const bool may_abort = std::exchange(sender.may_abort, phase == LinkPhase::kPacket);
  if (phase == LinkPhase::kAbort) {
    if (may_abort && arrival_ps <= sender.last_tail_ps) return std::nullopt;
    return "an abort has no packet in progress";
  }

  if (auto broken = check_wire(sender, phase, transfer, arrival_ps)) return broken;

  const Picoseconds start_ps = arrival_ps - sender.latency_ps;
  apply_control_frames(sender, start_ps);
  if (phase == LinkPhase::kPacket) return check_packet(sender, transfer, start_ps);
  const bool has_total = phase == LinkPhase::kCreditsFreed || phase == LinkPhase::kCreditsConsumed;
  auto broken = has_total ? check_total(sender, phase, transfer.total, start_ps)
                          : check_control(sender, phase, transfer);
  if (!broken) trust(side, phase, transfer, arrival_ps);
  return broken;
}

std::optional<std::string> LinkRules::check_wire(Sender& sender, LinkPhase phase,
                                                 const Transfer& transfer,
                                                 Picoseconds arrival_ps) const {
  const Picoseconds tail_ps = arrival_ps + transfer.duration_ps;
  const bool is_packet = phase == LinkPhase::kPacket;
  if (!is_packet && link_.framing.flits && link_.framing.flits->has_credit_bits) {
    if (arrival_ps >= std::exchange(sender.sideband_free_ps, tail_ps)) return std::nullopt;
    return "a credit update overlaps the one before";
  }
  const Lane lane = is_packet && transfer.packet.priority < kServiceLevels
                        ? link_.lane_of(transfer.packet)
                        : kNoLane;
  if (is_packet && lane != sender.outer_lane && arrival_ps >= sender.inner_tail_ps &&
      tail_ps <= sender.gap_ends_ps) {
    sender.inner_lane = lane;
    sender.inner_tail_ps = tail_ps;
  } else if (arrival_ps < std::exchange(sender.last_tail_ps, tail_ps)) {
    return "a frame overlaps the one before";
  } else {
    sender.outer_lane = lane;
  }
  const Bytes wire_bytes = wire_bytes_of(phase, transfer);
  const Picoseconds excess_ps = transfer.duration_ps - time_to_send(wire_bytes, rate_);
  if (excess_ps < -1 || (excess_ps > 1 && !may_slow_)) {
    return fmt::format("{} B take {} ps, not the {} ps that the rate gives", wire_bytes,
                       transfer.duration_ps, time_to_send(wire_bytes, rate_));
  }
  return std::nullopt;
}

std::optional<std::string> LinkRules::check_gap(Sender& sender, const Transfer& transfer,
                                                Picoseconds arrival_ps) {
  const bool is_outer = transfer.gap.lane == sender.outer_lane;
  Picoseconds& tail_ps = is_outer ? sender.last_tail_ps : sender.inner_tail_ps;
  if (arrival_ps >= tail_ps || (!is_outer && transfer.gap.lane != sender.inner_lane))
    return "a gap has no packet in progress";
  const Picoseconds until_ps = arrival_ps + transfer.duration_ps;
  tail_ps = std::max(tail_ps, until_ps + transfer.gap.left_ps);
  if (is_outer) sender.gap_ends_ps = std::max(sender.gap_ends_ps, until_ps);
  if (sender.inner_tail_ps <= sender.gap_ends_ps) return std::nullopt;
  return "a packet outlasts the gap that it is in";
}

void LinkRules::trust(int side, LinkPhase phase, const Transfer& transfer, Picoseconds arrival_ps) {
  const bool is_acknowledgement = phase == LinkPhase::kRetry && replay_frames_ > 0 &&
                                  signal_of(transfer) != RetrySignal::kFlush;
  if (phase != LinkPhase::kCredit && phase != LinkPhase::kCreditsFreed &&
      phase != LinkPhase::kPause && !is_acknowledgement)
    return;
  Sender& other = senders_[side == 0 ? 1 : 0];
  const Picoseconds response_ps = phase == LinkPhase::kPause ? other.pause_response_ps : 0;
  (is_acknowledgement ? other.acknowledgements : other.incoming)
      .push_back(
          {arrival_ps + transfer.duration_ps + other.ingress_ps + response_ps, phase, transfer});
}

std::optional<std::string> LinkRules::check_packet(Sender& sender, const Transfer& transfer,
                                                   Picoseconds start_ps) const {
  const Packet& packet = transfer.packet;
  if (packet.payload_bytes > link_.framing.mtu_bytes) return "a payload exceeds the MTU";
  if (!link_.framing.fits(packet)) {
    return "a packet's size is not that of its headers and payload";
  }
  const Lane lane = packet.priority < kServiceLevels ? link_.lane_of(packet) : kNoLane;
  if (lane >= link_.qos.lanes) return fmt::format("priority {} has no lane", packet.priority);
  if (auto broken = check_sequence(sender, transfer, start_ps)) return broken;
  if (transfer.is_replay) return std::nullopt;  // flow control applied to the first transmission
  if (start_ps < sender.paused_until_ps[lane] && !sender.may_respond_sooner) {
    return fmt::format("a packet starts on priority {} while it is paused", lane);
  }
  if (!has_lane(credited_, lane)) return std::nullopt;
  sender.blocks_sent[lane] += link_.blocks_in(packet.frame_bytes);
  if (sender.blocks_sent[lane] <= sender.blocks_allowed[lane]) return std::nullopt;
  return fmt::format("a packet starts on lane {} without credit", lane);
}

std::optional<std::string> LinkRules::check_sequence(Sender& sender, const Transfer& transfer,
                                                     Picoseconds start_ps) const {
  if (replay_frames_ == 0) return std::nullopt;
  const auto behind = [&](const Transfer& of) -> std::size_t {
    return wrap_link_counter(sender.packets_numbered - of.link_sequence);
  };
  for (auto& acks = sender.acknowledgements; !acks.empty() && acks.front().effective_ps <= start_ps;
       acks.pop_front()) {
    for (; sender.unacknowledged.size() > behind(acks.front().transfer);
         sender.unacknowledged.pop_front())
      sender.unacknowledged_bytes -= sender.unacknowledged.front();
  }
  if (transfer.is_replay) {
    if (behind(transfer) > 0 && behind(transfer) <= static_cast<std::size_t>(replay_frames_))
      return std::nullopt;
    return "a replay has a number that no kept packet has";
  }
  if (behind(transfer) != 0) {
    return fmt::format("a new packet has the number {}, and not {}", transfer.link_sequence,
                       wrap_link_counter(sender.packets_numbered));
  }
  ++sender.packets_numbered;
  sender.unacknowledged_bytes += sender.unacknowledged.emplace_back(transfer.packet.frame_bytes);
  if (sender.unacknowledged_bytes <= replay_bytes_ &&
      sender.unacknowledged.size() <= static_cast<std::size_t>(replay_frames_))
    return std::nullopt;
  return "a packet starts with no room in the replay buffer";
}

std::optional<std::string> LinkRules::check_total(Sender& sender, LinkPhase phase,
                                                  const CreditTotal& total,
                                                  Picoseconds start_ps) const {
  if (link_.framing.is_infiniband() || total.lane >= link_.qos.lanes ||
      !has_lane(credited_, total.lane))
    return "a credit total names a lane without Ethernet's credits";
  if (phase == LinkPhase::kCreditsConsumed) {
    const std::uint32_t counted = wrap_link_counter(sender.blocks_sent[total.lane]);
    if (total.credits == counted) return std::nullopt;
    return fmt::format("the consumed total is {} where {} credits were", total.credits, counted);
  }
  const auto last_ps = std::exchange(sender.last_update_ps, start_ps);
  if (!last_ps || start_ps - *last_ps >= time_to_send(link_.credit_spacing_bytes, rate_))
    return std::nullopt;
  return "two credit updates are closer than link.credits.spacing";
}

std::optional<std::string> LinkRules::check_control(const Sender& sender, LinkPhase phase,
                                                    const Transfer& transfer) const {
  if (phase == LinkPhase::kPause) {
    if (without(transfer.pause.enabled, pausable_) == 0) return std::nullopt;
    return "a pause frame names a priority without PFC";
  }
  if (phase != LinkPhase::kCredit) return std::nullopt;
  const CreditUpdate& update = transfer.credit;
  if (update.lane >= link_.qos.lanes || !has_lane(credited_, update.lane)) {
    return "a credit update names a lane without credits";
  }
  if (!link_.framing.is_infiniband()) return "an Ethernet link has InfiniBand's credit update";
  const std::uint16_t counted = wrap_credits(sender.blocks_sent[update.lane]);
  if (update.blocks_sent == counted) return std::nullopt;
  return fmt::format("FCTBS is {} where {} blocks were sent", update.blocks_sent, counted);
}

void LinkRules::apply_control_frames(Sender& sender, Picoseconds now) const {
  for (; !sender.incoming.empty() && sender.incoming.front().effective_ps <= now;
       sender.incoming.pop_front()) {
    const auto& [effective_ps, phase, transfer] = sender.incoming.front();
    if (phase == LinkPhase::kCreditsFreed) {
      const Lane lane = transfer.total.lane;
      const std::int64_t sent = sender.blocks_sent[lane];
      sender.blocks_allowed[lane] =
          sent - wrap_link_counter(sent - transfer.total.credits) + sender.credit_window;
      continue;
    }
    if (phase == LinkPhase::kCredit) {
      const Lane lane = transfer.credit.lane;
      const std::int64_t sent = sender.blocks_sent[lane];
      const std::int64_t ahead = wrap_credits(transfer.credit.credit_limit - sent);
      sender.blocks_allowed[lane] = sent + (ahead <= kMaxCreditsAdvertised ? ahead : 0);
      continue;
    }
    for (LaneMask rest = transfer.pause.enabled; rest != 0; rest = without_lowest(rest)) {
      const Lane lane = lowest_lane(rest);
      sender.paused_until_ps[lane] =
          effective_ps + time_to_send(transfer.pause.quanta[lane] * kPauseQuantumBytes, rate_);
    }
  }
}

}  // namespace weft
