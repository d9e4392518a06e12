#include "port_waits.hpp"

#include <algorithm>

#include "reason_texts.hpp"

namespace weft {
namespace {

/// Calls `within(span, time)` for the parts of `whole` that the spans cover, and
/// `between(interval)` for the rest.
template <class Span, class Within, class Between>
void divide(const std::vector<Span>& spans, Interval whole, Within within, Between between) {
  auto span = std::partition_point(spans.begin(), spans.end(),
                                   [&](const Span& each) { return each.to_ps <= whole.from_ps; });
  for (; span != spans.end() && span->from_ps < whole.to_ps; ++span) {
    if (span->from_ps > whole.from_ps) between({whole.from_ps, span->from_ps});
    const Picoseconds end_ps = std::min(span->to_ps, whole.to_ps);
    within(*span, end_ps - std::max(span->from_ps, std::exchange(whole.from_ps, end_ps)));
  }
  if (whole.from_ps < whole.to_ps) between(whole);
}

std::string_view describe(const Topology& topology, const HoldOrigin& origin, PortHold hold) {
  if (origin.kind == HoldOrigin::Kind::kOverloaded)
    return "more came for this port than could leave";
  if (origin.kind == HoldOrigin::Kind::kCycle)
    return "it is in a cycle of ports that wait for each other";
  if (topology.is_host(topology.link(origin.port).peer)) {
    return hold == PortHold::kPause ? "the host at its far end paused it"
                                    : "the host at its far end was slow to give credits back";
  }
  if (origin.kind == HoldOrigin::Kind::kUnseen)
    return "its far end held it back, and is a model that does not show its queues";
  return hold == PortHold::kPause
             ? "its far end paused it, with no queue of its packets to show why"
             : "its far end has too few credits for the link's round trip";
}

Reason reason_for_hold(const Topology& topology, PortRef port, const PortLog::Held& held) {
  if (held.hold == PortHold::kScheduler)
    return {Cause::kScheduler, port, "a shaper or the scheduler held its lane back"};
  if (held.hold == PortHold::kReplayBuffer)
    return {Cause::kRepeats, port, "the link retry's replay buffer was full"};
  return {held.hold == PortHold::kPause ? Cause::kPause : Cause::kCredits, held.origin.port,
          describe(topology, held.origin, held.hold)};
}

/// The part of `time` that the packet would have needed at the link's planned rate. It is less than
/// `time` if a fault has slowed the link.
Picoseconds planned_part(const FabricPlan& plan, PortRef port, const PortLog::Busy& busy,
                         Picoseconds time) {
  const Picoseconds wire_ps = busy.to_ps - busy.from_ps;
  const Picoseconds planned_ps =
      time_to_send(busy.occupant.frame_bytes + plan.link.framing.gap_bytes(),
                   plan.topology.link(port).cable.rate);
  return planned_ps + 1 >= wire_ps ? time : Picoseconds{scale(time, planned_ps, wire_ps)};
}

}  // namespace

Picoseconds PortWaits::time_needed_for(SourceId group, PortRef port, Interval interval) const {
  Picoseconds needed_ps = 0;
  divide(
      recorder.log_of(port).busy, interval,
      [&](const PortLog::Busy& busy, Picoseconds time) {
        if (busy.occupant.kind == Occupant::Kind::kFlow && busy.occupant.group == group)
          needed_ps += planned_part(plan, port, busy, time);
      },
      [](Interval /*free*/) {});
  return needed_ps;
}

void PortWaits::blame(PortRef port, Lane lane, Interval wait, const Reason& idle,
                      Losses& losses) const {
  if (wait.from_ps >= wait.to_ps) return;
  const PortLog& log = recorder.log_of(port);
  const auto blame_occupant = [&](const PortLog::Busy& busy, Picoseconds time) {
    const Occupant& occupant = busy.occupant;
    if (occupant.kind == Occupant::Kind::kReplay) {
      losses.add({Cause::kRepeats, port, kReplayed}, time);
    } else if (occupant.is_of_flow() &&
               std::binary_search(own_flows.begin(), own_flows.end(), occupant.flow)) {
      losses.add(idle, time);
    } else if (is_due_first && is_due_first(port, occupant)) {
      losses.add({Cause::kPath, port, kSlowLink}, time - planned_part(plan, port, busy, time));
    } else {
      losses.add_behind({Cause::kQueueing, port, "the port was sending other packets"}, occupant,
                        time);
    }
  };
  const auto blame_unheld = [&](Interval unheld) {
    divide(log.busy, unheld, blame_occupant,
           [&](Interval free) { losses.add(idle, free.to_ps - free.from_ps); });
  };
  const auto holds = log.held.find(lane);
  if (holds == log.held.end()) return blame_unheld(wait);
  divide(
      holds->second, wait,
      [&](const PortLog::Held& held, Picoseconds time) {
        losses.add_held(reason_for_hold(plan.topology, port, held), port, time);
      },
      blame_unheld);
}

}  // namespace weft
