#include <algorithm>

#include <weft/link/flit_receiver.hpp>
#include <weft/link/flit_sender.hpp>

#include "flit_timers.hpp"

namespace weft {

/// A packet no longer than the cut-through header is treated as store and forward.
void FlitReceiver::on_packet(Slot slot, Picoseconds arrival_ps, Picoseconds duration_ps) {
  Descriptor& arrival = port_.pool_[slot];
  Port::Inlet& inlet = *port_.inlet_;
  if (inlet.header_ps != 0 && arrival.packet.frame_bytes > kCutThroughBytes) {
    inlet.announce(port_.scheduler_, arrival, slot, arrival_ps, duration_ps);
  } else {
    inlet.note(arrival, slot, arrival_ps, duration_ps);
    port_.set_retry_timer(arrival.tail_ps - 1, kFirstTailDue + 2 * slot);
  }
  last_announced_[link_.lane_of(arrival.packet) % kServiceLevels] = {arrival.head_ps,
                                                                     arrival.tail_ps};
}

/// A gap takes effect only when it arrives, however early the peer announces it.
void FlitReceiver::on_gap(const Transfer& transfer, Picoseconds arrival_ps) {
  Span& packet = last_announced_[transfer.gap.lane % kServiceLevels];
  if (arrival_ps >= packet.tail_ps) return;  // a link element has removed the gap's packet
  const Gap gap{arrival_ps + 1, packet.head_ps, arrival_ps + transfer.duration_ps,
                transfer.gap.left_ps};
  packet.tail_ps = std::max(packet.tail_ps, gap.tail_ps());
  announced_gaps_.push(gap);
  port_.set_retry_timer(gap.due_ps, kGapArrives);
}

void FlitReceiver::on_timer(std::uint32_t argument, Picoseconds now) {
  if (argument == kGapArrives) return take_gap(announced_gaps_.pop(), now);
  const Slot slot = (argument - kFirstTailDue) / 2;
  if ((argument - kFirstTailDue) % 2 != 0) return await_tail(slot, now);
  if (is_whole(slot, false, now)) port_.schedule(port_.pool_[slot].tail_ps, kPacketArrives, slot);
}

void FlitReceiver::await_tail(Slot slot, Picoseconds now) {
  if (is_whole(slot, true, now)) passage_.on_whole(slot);
}

bool FlitReceiver::is_whole(Slot slot, bool was_taken_in, Picoseconds now) {
  Descriptor& arrival = port_.pool_[slot];
  arrival.tail_ps = tail_of({arrival.head_ps, arrival.tail_ps});
  if (arrival.tail_ps - 1 <= now) return true;
  port_.set_retry_timer(arrival.tail_ps - 1, kFirstTailDue + 2 * slot + (was_taken_in ? 1 : 0));
  return false;
}

Picoseconds FlitReceiver::tail_of(Span packet) const {
  for (const Gap& gap : gaps_) {
    if (gap.head_ps == packet.head_ps) packet.tail_ps = std::max(packet.tail_ps, gap.tail_ps());
  }
  return packet.tail_ps;
}

void FlitReceiver::take_gap(const Gap& gap, Picoseconds now) {
  const auto is_past = [&](const Gap& old) { return old.tail_ps() + passage_.latency_ps < now; };
  gaps_.erase(std::remove_if(gaps_.begin(), gaps_.end(), is_past), gaps_.end());
  gaps_.push_back(gap);
  for (Relay& relay : relays_) {
    if (relay.packet.head_ps != gap.head_ps) continue;
    relay.packet.tail_ps = std::max(relay.packet.tail_ps, gap.tail_ps());
    pass_on(gap, relay, now);
  }
}

/// A packet that has waited for its output has data buffered, which can fill its gaps.
void FlitReceiver::relay(Picoseconds head_ps, Picoseconds tail_ps, Port& egress, Lane lane,
                         Picoseconds now) {
  const Span packet{head_ps, tail_of({head_ps, tail_ps})};
  if (now >= packet.tail_ps + passage_.latency_ps) return;
  const Picoseconds passage_ps =
      time_to_send(kCutThroughBytes, port_.rate()) + passage_.latency_ps + passage_.cycle_ps;
  const Relay added{packet, &egress, lane, std::min(now - head_ps, passage_ps)};
  for (const Gap& gap : gaps_) {
    if (gap.head_ps == head_ps) pass_on(gap, added, now);
  }
  const auto is_in = [&](const Relay& old) { return old.packet.tail_ps < now; };
  relays_.erase(std::remove_if(relays_.begin(), relays_.end(), is_in), relays_.end());
  relays_.push_back(added);
}

void FlitReceiver::pass_on(const Gap& gap, const Relay& relay, Picoseconds now) const {
  const Picoseconds left_ps = scale(gap.left_ps, port_.rate(), relay.egress->rate());
  relay.egress->flit_sender().hold(relay.lane, gap.until_ps + relay.lag_ps,
                                   std::max(left_ps, gap.left_ps), now);
}

}  // namespace weft
