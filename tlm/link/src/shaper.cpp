#include "shaper.hpp"

#include <algorithm>

namespace weft {

Picoseconds Shaper::TokenBucket::cost_ps(Bytes frame_bytes) const {
  if (rate_.bits != 0) return time_to_send(frame_bytes, rate_.bits);
  return rate_.packets_per_second != 0 ? kSecond / rate_.packets_per_second : Picoseconds{0};
}

Picoseconds Shaper::TokenBucket::depth_ps(Bytes frame_bytes) const {
  return scale(cost_ps(frame_bytes), std::max(depth_bytes_, frame_bytes), frame_bytes);
}

Picoseconds Shaper::TokenBucket::allows_at(Bytes frame_bytes) const {
  return has_rate() ? full_ps_ - depth_ps(frame_bytes) + cost_ps(frame_bytes) : Picoseconds{0};
}

void Shaper::TokenBucket::take(Bytes frame_bytes, Picoseconds now) {
  if (!has_rate()) return;
  full_ps_ =
      std::min(std::max(full_ps_, now) + cost_ps(frame_bytes), now + 2 * depth_ps(frame_bytes));
}

Shaper::Shaper(const QosConfig& qos, std::unique_ptr<TxScheduler> scheduler)
    : scheduler_(std::move(scheduler)),
      port_max_(qos.port_shaping.max, qos.port_shaping.burst_bytes) {
  for (Lane lane = 0; lane < kEthernetPriorities; ++lane) {
    const Shaping& shaping = qos.lane_shaping[lane];
    min_[lane] = {shaping.min, shaping.burst_bytes};
    max_[lane] = {shaping.max, shaping.burst_bytes};
  }
}

/// The port's maximum rate holds all lanes back together. Otherwise small frames would starve large
/// frames.
TxScheduler::Choice Shaper::pick(LaneMask ready, const HeadPackets& heads, Picoseconds now) {
  LaneMask allowed = 0;
  Picoseconds next_allowed_ps = kNever;
  Lane furthest_behind = kNoLane;
  Picoseconds owed_since_ps = now + 1;
  for (LaneMask rest = ready; rest != 0; rest = without_lowest(rest)) {
    const Lane lane = lowest_lane(rest);
    const Bytes frame_bytes = heads[lane].frame_bytes;
    if (const Picoseconds port_ps = port_max_.allows_at(frame_bytes); port_ps > now)
      return {kNoLane, port_ps};
    if (const Picoseconds lane_ps = max_[lane].allows_at(frame_bytes); lane_ps > now) {
      next_allowed_ps = std::min(next_allowed_ps, lane_ps);
      continue;
    }
    allowed |= lane_bit(lane);
    if (!min_[lane].has_rate() || min_[lane].allows_at(frame_bytes) >= owed_since_ps) continue;
    furthest_behind = lane;
    owed_since_ps = min_[lane].allows_at(frame_bytes);
  }
  scheduler_picked_ = furthest_behind == kNoLane;
  if (!scheduler_picked_) return {furthest_behind};
  const Choice choice = allowed != 0 ? scheduler_->pick(allowed, heads, now) : Choice{};
  return {choice.lane, std::min(choice.not_before_ps, next_allowed_ps)};
}

/// Everything that a lane sends counts towards its minimum rate. The lane therefore gets the
/// greater of its minimum rate and its weighted share, not their sum.
void Shaper::on_send(Lane lane, Bytes frame_bytes, Picoseconds now) {
  min_[lane].take(frame_bytes, now);
  max_[lane].take(frame_bytes, now);
  port_max_.take(frame_bytes, now);
  if (scheduler_picked_) scheduler_->on_send(lane, frame_bytes, now);
}

}  // namespace weft
