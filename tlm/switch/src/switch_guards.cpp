// What a switch does beside forwarding: it measures its loads, and watches for stuck queues.

#include <algorithm>

#include <weft/switch/switch.hpp>

namespace weft {

std::int64_t Switch::level(PortId id) const {
  return sampled_levels_.empty() ? level_at(id, wheel().now()) : sampled_levels_[id];
}

std::int64_t Switch::level_at(PortId id, Picoseconds time) const {
  const Port& output = port(id);
  const std::int64_t top = config_.routing.levels - 1;
  if (output.is_any_paused()) return top;
  // Under credits the frame on the wire is among the uncredited bytes.
  const Bytes sent_bytes = link().uses_credits()
                               ? output.uncredited_bytes()
                               : bytes_sent_in(std::max<Picoseconds>(0, output.free_at() - time),
                                               output.config().cable.rate);
  return std::min(top, (states_[id].routed_bytes + sent_bytes) / config_.routing.level_bytes);
}

/// Nothing has happened here since the period began, so the loads are still those of that instant.
void Switch::sample_loads(Picoseconds now) {
  const Picoseconds sample_ps = now - now % config_.routing.sample_period_ps;
  next_sample_ps_ = sample_ps + config_.routing.sample_period_ps;
  std::size_t kept = 0;
  for (const PortId id : ports_to_sample_) {
    sampled_levels_[id] = level_at(id, sample_ps);
    // Without credits, a load falls as the frame on the wire goes out.
    states_[id].needs_sampling = !link().uses_credits() && port(id).free_at() > sample_ps;
    if (states_[id].needs_sampling) ports_to_sample_[kept++] = id;
  }
  ports_to_sample_.resize(kept);
}

void Switch::note_blame(PortId ingress, PortId egress, Cells queued) {
  PortState& state = states_[ingress];
  state.blame_margin += state.blamed_output == egress ? queued : -queued;
  if (state.blame_margin >= 0) return;
  state.blamed_output = egress;
  state.blame_margin = -state.blame_margin;
}

std::vector<PortId> Switch::outputs_holding(PortId ingress) const {
  if (crossbar_) return crossbar_->outputs_wanted_by(ingress);
  std::vector<PortId> outputs;
  for (const OutputQueue& output : queues_) {
    Slot slot = output.packets.front();
    while (slot != kNoSlot && pool()[slot].ingress != ingress) slot = pool()[slot].next;
    if (slot != kNoSlot) outputs.push_back(pool()[slot].egress);
  }
  return outputs;
}

bool Switch::drop_if_stormed(Slot slot, Picoseconds now) {
  const PortId ingress = pool()[slot].ingress;
  const Lane lane = pool()[slot].packet.arrival_lane;
  if (!config_.watchdog->drops_ingress || !watchdogs_[queue_index(ingress, lane)].is_tripped())
    return false;
  ++port(ingress).counters().watchdog_ingress_drops;
  drop(slot, ingress, DropCause::kWatchdog, now);
  return true;
}

void Switch::run_watchdogs(PortId egress, Picoseconds now) {
  const WatchdogConfig& config = *config_.watchdog;
  Port& output = port(egress);
  for (Lane lane = 0; lane < static_cast<Lane>(link().qos.lanes); ++lane) {
    Watchdog& watchdog = watchdogs_[queue_index(egress, lane)];
    const auto judge = [&] {
      return watchdog.judge(config, has_lane(states_[egress].backlog, lane), output.is_paused(lane),
                            now);
    };
    for (auto verdict = judge(); verdict != Watchdog::Verdict::kKeep; verdict = judge()) {
      output.counters().watchdog_trips += verdict == Watchdog::Verdict::kTrip ? 1 : 0;
      ++steps_taken_;
      const Slot slot = dequeue(egress, lane);
      Departure departure = departure_of(pool()[slot], now);
      drop(slot, egress, config.restore_ps ? DropCause::kWatchdog : DropCause::kLifetime, now);
      if (!crossbar_) release(departure, now);
    }
    if (watchdog_alarms_[egress].arm(watchdog.next_look()))
      schedule(watchdog.next_look(), egress, kWatchdogDue);
  }
}

}  // namespace weft
