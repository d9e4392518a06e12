#include "port_tracker.hpp"

#include <algorithm>

namespace weft {
namespace {

/// If an output was blocked for less than a tenth of a packet's wait, the output itself is the
/// cause of the wait.
constexpr int kWaitToBlockedRatio = 10;

bool is_flow_control(std::optional<PortHold> hold) {
  return hold == PortHold::kPause || hold == PortHold::kCredits;
}

/// Appends a span. On a link of flits it may lie inside earlier spans, which are then split around
/// it.
void lay_over(std::vector<PortLog::Busy>& spans, const PortLog::Busy& span) {
  std::vector<PortLog::Busy> after;
  while (!spans.empty() && spans.back().to_ps > span.from_ps) {
    PortLog::Busy& old = spans.back();
    if (old.to_ps > span.to_ps)
      after.push_back({std::max(old.from_ps, span.to_ps), old.to_ps, old.occupant});
    old.to_ps = span.from_ps;
    if (old.from_ps >= old.to_ps) spans.pop_back();
  }
  spans.push_back(span);
  spans.insert(spans.end(), after.rbegin(), after.rend());
}

}  // namespace

PortTracker::PortTracker(const Topology& topology) : topology_(topology) {
  std::size_t count = 0;
  for (NodeId node = 0; node < topology.node_count(); ++node)
    first_places_.push_back(std::exchange(count, count + topology.port_count(node)));
  ports_.resize(count);
}

void PortTracker::add_interest(PortRef port, int change, Picoseconds now) {
  PortState& state = ports_[place_of(port)];
  for (const PortLog::Busy& span : state.latest) {
    if (state.interest == 0 && span.to_ps > now) lay_over(state.log.busy, span);
  }
  state.interest += change;
  state.interest_ended_ps = state.interest > 0 ? kNever : now;
}

/// A scheduler or a link retry reports the end of a hold only when it is next asked. So sending a
/// packet ends those holds.
void PortTracker::note_busy(PortRef port, const Occupant& occupant, Picoseconds now,
                            Picoseconds until_ps) {
  PortState& state = ports_[place_of(port)];
  if (!state.latest.empty() && state.latest.back().to_ps <= now) state.latest.clear();
  prolong(port, {now, until_ps, occupant});
  if (state.held == 0 || occupant.kind == Occupant::Kind::kControlFrame) return;
  note_hold(port, PortHold::kScheduler, 0, now);
  note_hold(port, PortHold::kReplayBuffer, 0, now);
}

void PortTracker::prolong(PortRef port, const PortLog::Busy& span) {
  PortState& state = ports_[place_of(port)];
  lay_over(state.latest, span);
  if (state.interest > 0) lay_over(state.log.busy, span);
}

void PortTracker::note_hold(PortRef port, PortHold hold, LaneMask lanes, Picoseconds now) {
  for (LaneMask rest = lanes | ports_[place_of(port)].held; rest != 0;
       rest = without_lowest(rest)) {
    const Outlet outlet{port, lowest_lane(rest)};
    const std::optional<PortHold> present = state_of(outlet).hold;
    if (has_lane(lanes, outlet.lane) == (present == hold)) continue;
    if (present) end_hold(outlet, now);
    if (present != hold) begin_hold(outlet, hold, now);
  }
}

std::int64_t PortTracker::note_kept(Outlet from, Outlet to, Picoseconds ready_ps, Picoseconds now) {
  const Picoseconds blocked_ps = state_of(to).blocked.elapsed(now);
  LaneState& state = state_of(from);
  state.kept.push({to, ready_ps, blocked_ps});
  return state.first_kept + static_cast<std::int64_t>(state.kept.size()) - 1;
}

void PortTracker::note_gone(Outlet from, std::int64_t number, Picoseconds now) {
  LaneState& state = state_of(from);
  if (number == state.first_kept) review_origin(from, now);
  state.kept[static_cast<std::size_t>(number - state.first_kept)].is_gone = true;
  for (; !state.kept.empty() && state.kept.front().is_gone; ++state.first_kept) state.kept.pop();
}

void PortTracker::finish(Picoseconds now) {
  for (NodeId node = 0; node < topology_.node_count(); ++node) {
    for (PortRef port{node, 0}; port.port < topology_.port_count(node); ++port.port) {
      for (LaneMask rest = ports_[place_of(port)].held; rest != 0; rest = without_lowest(rest))
        end_hold({port, lowest_lane(rest)}, now);
    }
  }
}

PortTracker::LaneState& PortTracker::state_of(Outlet outlet) {
  std::vector<LaneState>& lanes = ports_[place_of(outlet.port)].lanes;
  for (LaneState& state : lanes) {
    if (state.lane == outlet.lane) return state;
  }
  return lanes.emplace_back(LaneState{outlet.lane});
}

void PortTracker::begin_hold(Outlet outlet, PortHold hold, Picoseconds now) {
  ports_[place_of(outlet.port)].held |= lane_bit(outlet.lane);
  LaneState& state = state_of(outlet);
  state.hold = hold;
  state.held_since_ps = now;
  if (!is_flow_control(hold)) return;
  state.blocked.set(true, now);
  state.origin = state.own_origin(outlet.port);
  state.longest_wait_ps = 0;
}

void PortTracker::end_hold(Outlet outlet, Picoseconds now) {
  PortState& port = ports_[place_of(outlet.port)];
  port.held = without(port.held, lane_bit(outlet.lane));
  LaneState& state = state_of(outlet);
  review_origin(outlet, now);
  state.blocked.set(false, now);
  if (port.interest_ended_ps > state.held_since_ps && now > state.held_since_ps)
    port.log.held[outlet.lane].push_back({state.held_since_ps, now, *state.hold, state.origin});
  state.hold.reset();
}

/// Updates a blockage's origin. This is done while the peer's queue drains, since the queue may be
/// empty by the end of the blockage.
void PortTracker::review_origin(Outlet outlet, Picoseconds now) {
  LaneState& state = state_of(outlet);
  if (!is_flow_control(state.hold)) return;
  state.origin = origin_of(outlet, now);
  state.longest_wait_ps = std::max(state.longest_wait_ps, state.oldest_wait_ps(now));
}

/// Traces a blockage downstream. From each blocked outlet, it follows the packet that has waited
/// longest in the peer. If credits have been lacking for twice that wait or more, they are in
/// flight on the link, and no queue is the cause.
HoldOrigin PortTracker::origin_of(Outlet outlet, Picoseconds now) {
  for (std::vector<const LaneState*> passed;;) {
    const LaneState& state = state_of(outlet);
    if (!is_flow_control(state.hold)) return state.origin;
    const Picoseconds waited_ps = state.oldest_wait_ps(now);
    if (state.hold == PortHold::kCredits &&
        2 * std::max(waited_ps, state.longest_wait_ps) <= now - state.held_since_ps)
      return state.own_origin(outlet.port);
    if (waited_ps <= state.longest_wait_ps) return state.origin;
    if (std::count(passed.begin(), passed.end(), &state) != 0)
      return {outlet.port, HoldOrigin::Kind::kCycle};
    passed.push_back(&state);
    const Kept& oldest = state.kept.front();
    outlet = oldest.to;
    if (kWaitToBlockedRatio * (state_of(outlet).blocked.elapsed(now) - oldest.blocked_before_ps) <
        waited_ps)
      return {outlet.port, HoldOrigin::Kind::kOverloaded};
  }
}

}  // namespace weft
