#include "ethernet_credits.hpp"

#include <algorithm>

namespace weft {
namespace {

const Counter kCreditSyncs(
    "credits.syncs", "Sync frames, in which an Ethernet port sent its total of consumed credits.");
const Counter kCreditsRepaired("credits.repaired",
                               "Credits of lost packets that sync frames recovered.");

}  // namespace

EthernetCredits::EthernetCredits(const PortContext& context)
    : port_(context.port),
      link_(context.link),
      lanes_(link_.credited_lanes(context.config.cable)),
      window_(std::min(context.config.far.lane_blocks, kMaxLinkWindow)) {
  port_.meter_lanes(lanes_);
}

// The sender.

void EthernetCredits::on_send(Lane lane, Bytes frame_bytes) {
  const std::int64_t cost = link_.blocks_in(frame_bytes);
  totals_[lane].consumed = wrap_link_counter(totals_[lane].consumed + cost);
  outstanding_ += cost;
  if (!has_lane(unsynced_, lane)) sync_later(lane, port_.now());
}

/// Syncs are sent at multiples of the interval, as if their timer had been running all the time.
void EthernetCredits::sync_later(Lane lane, Picoseconds now) {
  const bool has_timer = unsynced_ != 0;
  unsynced_ |= lane_bit(lane);
  if (has_timer) return;
  sync_ps_ = now - now % link_.credit_sync_ps + link_.credit_sync_ps;
  port_.set_flow_control_timer(sync_ps_, kOwnTimer, kSyncDue);
}

/// A lane with no credits outstanding has lost nothing, and needs no sync.
void EthernetCredits::start_syncs() {
  for (; unsynced_ != 0; unsynced_ = without_lowest(unsynced_)) {
    if (const Lane lane = lowest_lane(unsynced_); outstanding(lane) > 0)
      syncs_due_ |= lane_bit(lane);
  }
}

/// The peer may have to ignore a sync while the link retry still holds packets, so the sync is then
/// repeated later.
void EthernetCredits::send_sync(Picoseconds now) {
  const Lane lane = lowest_lane(syncs_due_);
  syncs_due_ = without_lowest(syncs_due_);
  ++syncs_sent_;
  Transfer transfer;
  transfer.total = {lane, totals_[lane].consumed};
  if (!port_.send_control(LinkPhase::kCreditsConsumed, transfer, kCreditSyncWireBytes, now) ||
      (port_.retry() != nullptr && port_.retry()->packets_kept() > 0))
    sync_later(lane, now);
}

// The receiver.

std::int64_t EthernetCredits::free_blocks(Lane lane) const {
  return port_.config().near.lane_blocks -
         wrap_link_counter(totals_[lane].received - totals_[lane].freed);
}

bool EthernetCredits::on_receive(Lane lane, Bytes frame_bytes) {
  const std::int64_t cost = link_.blocks_in(frame_bytes);
  if (cost > free_blocks(lane)) return false;
  totals_[lane].received = wrap_link_counter(totals_[lane].received + cost);
  return true;
}

void EthernetCredits::on_release(Lane lane, Bytes frame_bytes) {
  free_credits(lane, link_.blocks_in(frame_bytes), port_.now());
}

void EthernetCredits::free_credits(Lane lane, std::int64_t count, Picoseconds now) {
  totals_[lane].freed = wrap_link_counter(totals_[lane].freed + count);
  updates_due_ |= lane_bit(lane);
  offer_frames(now);
}

/// Credits that the peer has consumed and this port has not received belong to lost packets, unless
/// a replay can still deliver those packets.
void EthernetCredits::take_sync(const Sync& sync, Picoseconds now) {
  if (port_.retry() != nullptr && !port_.retry()->is_settled_before(sync.link_sequence)) return;
  const auto [lane, consumed] = sync.consumed;
  const std::int64_t lost = wrap_link_counter(consumed - totals_[lane].received);
  if (lost == 0 || lost > kMaxLinkWindow) return;
  credits_repaired_ += lost;
  totals_[lane].received = consumed;
  free_credits(lane, lost, now);
}

/// Lanes are served round robin, so that a lane with frequent updates cannot starve another.
void EthernetCredits::send_update(Picoseconds now) {
  const Lane lane = last_updated_lane_ = next_lane_after(last_updated_lane_, updates_due_);
  updates_due_ = without(updates_due_, lane_bit(lane));
  updates_to_repeat_ = without(updates_to_repeat_, lane_bit(lane));
  next_update_ps_ = now + time_to_send(link_.credit_spacing_bytes, port_.rate());
  ++port_.counters().credit_updates_sent;

  Transfer transfer;
  transfer.total = {lane, totals_[lane].freed};
  if (port_.send_control(LinkPhase::kCreditsFreed, transfer, kOrderedSetBytes, now)) return;
  updates_to_repeat_ |= lane_bit(lane);
  const Picoseconds due_ps = now + time_to_send(kCreditRepeatBytes, port_.rate());
  if (repeat_timer_.arm(due_ps)) port_.set_flow_control_timer(due_ps, kOwnTimer, kRepeatDue);
}

// Both directions.

void EthernetCredits::offer_frames(Picoseconds now) {
  const bool is_spaced = now >= next_update_ps_;
  port_.set_frame_due(syncs_due_ != 0 || (updates_due_ != 0 && is_spaced));
  if (updates_due_ != 0 && !is_spaced && spacing_timer_.arm(next_update_ps_))
    port_.set_flow_control_timer(next_update_ps_, kOwnTimer, kSpacingEnds);
}

void EthernetCredits::send_frame(Picoseconds now) {
  if (updates_due_ != 0 && now >= next_update_ps_) {
    send_update(now);
  } else {
    send_sync(now);
  }
  offer_frames(now);
}

/// An update is packed into the argument of the timer that applies it: the total above a 4-bit
/// lane.
void EthernetCredits::on_frame(LinkPhase phase, const Transfer& transfer, Picoseconds tail_ps) {
  const CreditTotal total{transfer.total.lane, wrap_link_counter(transfer.total.credits)};
  if (total.lane >= kEthernetPriorities || !has_lane(lanes_, total.lane)) return;
  if (phase == LinkPhase::kCreditsFreed) {
    port_.set_flow_control_timer(tail_ps, kUpdateArrives, total.credits << 4 | total.lane);
  } else if (phase == LinkPhase::kCreditsConsumed) {
    syncs_arriving_.push({total, transfer.link_sequence});
    port_.set_flow_control_timer(tail_ps, kSyncArrives);
  }
}

void EthernetCredits::on_timer(unsigned timer, std::uint32_t argument, Picoseconds now) {
  if (timer == kUpdateArrives) {
    const Lane lane = argument & 0xF;
    outstanding_ -= outstanding(lane);
    totals_[lane].freed_by_peer = argument >> 4;
    outstanding_ += outstanding(lane);
    return;
  }
  if (timer == kSyncArrives) return take_sync(syncs_arriving_.pop(), now);
  if (argument == kSpacingEnds) {
    spacing_timer_.ring(now);
  } else if (argument == kRepeatDue) {
    repeat_timer_.ring(now);
    updates_due_ |= updates_to_repeat_;
  } else {
    start_syncs();
  }
  offer_frames(now);
}

bool EthernetCredits::is_at_rest() const {
  return outstanding_ == 0 && std::all_of(totals_.begin(), totals_.end(), [](const Totals& lane) {
           return lane.received == lane.freed;
         });
}

void EthernetCredits::report(const BlockReport& report) const {
  report.add(kCreditSyncs, syncs_sent_);
  report.add(kCreditsRepaired, credits_repaired_);
}

}  // namespace weft
