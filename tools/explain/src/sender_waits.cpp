#include "sender_waits.hpp"

namespace weft {
namespace {

Reason reason_for_idling(const SenderWaits& sender, std::size_t packet, bool may_repeat,
                         PortRef port, Picoseconds end_ps) {
  if (may_repeat) {
    if (const auto loss = sender.train.why_repeated(packet)) return *loss;
    if (const auto loss = sender.responses.last_waste(end_ps)) return *loss;
  }
  if (sender.message.tree != kNoTree)
    return {Cause::kReduction, sender.plan.topology.link(port).peer, kTreeWaited};
  return {Cause::kTransport, port.node, "it waited for an answer, or for earlier reads"};
}

Reason reason_for_throttling(const Train& train, PortRef own_port) {
  if (const auto& port = train.signalled_at())
    return {Cause::kCongestionControl, *port,
            "this port marked or trimmed most of the packets that slowed it"};
  if (const auto& port = train.queued_longest_at())
    return {Cause::kCongestionControl, *port,
            "none of its packets was marked, and they queued longest here"};
  return {Cause::kCongestionControl, own_port,
          "its rate, window or credit held it back, though it met no queue"};
}

}  // namespace

/// A sender whose window is full of lost packets is waiting for its timeout, so it is treated as
/// idle. A sender that is idle between two messages has not yet been given the second message,
/// which is not a loss.
void SenderWaits::blame(std::size_t packet, Interval wait, Losses& losses,
                        Losses& host_latencies) const {
  using State = SenderChange::State;
  const Journey* journey = packet < train.size() ? &train[packet] : nullptr;
  const bool is_near = &train != &responses;
  const PortRef port = journey != nullptr
                           ? journey->steps.front().port
                           : PortRef{is_near ? message.source : message.destination, 0};
  const bool may_repeat = journey == nullptr || journey->is_repeat;
  const bool is_between_messages =
      is_near && packet > 0 && !may_repeat && journey->packet.starts_message;

  for (auto next = train.change_after(wait.from_ps); wait.from_ps < wait.to_ps; ++next) {
    const bool is_last = next == train.sending().changes->end() || next->time_ps > wait.to_ps;
    const Picoseconds end_ps = is_last ? wait.to_ps : next->time_ps;
    const Interval part{std::exchange(wait.from_ps, end_ps), end_ps};
    const Picoseconds time = end_ps - part.from_ps;
    const State state = std::prev(next)->state;
    const bool awaits_timeout =
        state == State::kThrottled && may_repeat && !is_last && next->is_by_timer;
    if (state == State::kIdle && message.is_atomic() && !is_near && !may_repeat) {
      host_latencies.add({Cause::kHost, port.node, "executing the atomic, after those ahead of it"},
                         time);
    } else if ((state == State::kIdle && !is_between_messages) || awaits_timeout) {
      losses.add(reason_for_idling(*this, packet, may_repeat, port, end_ps), time);
    } else if (state == State::kThrottled) {
      losses.add_held(reason_for_throttling(train, port), port, time);
    } else if (state == State::kAwaitsReceiver) {
      losses.add({Cause::kHost, message.destination, kNoReceive}, time);
    } else if (state == State::kAwaitsResults) {
      losses.add({Cause::kReduction, plan.topology.link(port).peer,
                  "its tree had no room for more operands"},
                 time);
    } else if (state == State::kReady) {
      ports.blame(port, plan.link.qos.lane_of[*message.priority], part,
                  {Cause::kHost, port.node, kNotReady}, losses);
    }
    if (is_last) return;
  }
}

}  // namespace weft
