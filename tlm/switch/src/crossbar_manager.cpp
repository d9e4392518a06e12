#include <weft/switch/crossbar_manager.hpp>
#include <weft/switch/switch_config.hpp>
#include <weft/switch/switch_shell.hpp>

namespace weft {

CrossbarManager::CrossbarManager(const TrafficManagerContext& context)
    : TrafficManager(context),
      has_interval_(shell().config().crossbar->arbiter.timing.interval_cycles > 0),
      arbiter_latency_ps_(
          Clock(shell().config().pipeline.clock)
              .min_duration(shell().config().crossbar->arbiter.timing.latency_cycles)),
      crossings_(context.ports.size()),
      crossbar_(*shell().config().crossbar, shell().link(), rates_of(context.ports), shell().pool(),
                Random(context.seed, shell().basename() + std::string(".arbiter")).bits()) {}

void CrossbarManager::on_timer(PortId input, std::uint32_t timer, Picoseconds now) {
  if (timer == kCrossed) {
    crossbar_.finish(input, now);
    release(crossings_[input].claim, now);
  } else if (timer == kGranted) {
    push_to_output(crossings_[input].slot);
  } else if (timer == kArbiterFree) {
    awaits_arbiter_ = false;
    crossbar_.ask_again();
  } else {
    on_copies_timer(input, timer, now);
  }
}

void CrossbarManager::enqueue_alone(Slot slot, Picoseconds now) {
  const auto end_ps = has_interval_ ? std::nullopt : crossbar_.cross_at_once(slot, now);
  if (!end_ps) return enqueue(slot, now);
  schedule_crossing({slot, *end_ps}, now);
}

[[gnu::flatten]] void CrossbarManager::advance(Picoseconds now) {
  const auto& started = crossbar_.start_crossings(now);
  for (const Crossbar::Crossing& crossing : started) {
    if (shell().pool()[crossing.slot].reserve == EgressReserve::kCopy) {
      fan_out(crossing, now);
    } else {
      schedule_crossing(crossing, now);
    }
  }
  if ((has_interval_ || started.empty()) && crossbar_.had_requests()) hold_off_arbiter(now);
}

/// Schedules the events of a crossing, and returns its end. The match also holds its input and its
/// output during the arbiter's latency.
Picoseconds CrossbarManager::schedule_crossing(const Crossbar::Crossing& crossing,
                                               Picoseconds now) {
  const Descriptor& descriptor = shell().pool()[crossing.slot];
  // Under cut-through, a packet cannot finish crossing before its tail has left the pipeline. A
  // trimmed packet has no tail to wait for.
  const Picoseconds tail_ps =
      descriptor.packet.is_trimmed ? now : descriptor.tail_ps + shell().pipeline().latency_ps();
  const Picoseconds end_ps = std::max(crossing.end_ps + arbiter_latency_ps_, tail_ps);
  crossings_[descriptor.ingress].claim = BufferClaim::of(descriptor);
  crossings_[descriptor.ingress].slot = crossing.slot;
  shell().schedule(end_ps, descriptor.ingress, kManagerDue, kCrossed);
  if (arbiter_latency_ps_ == 0) {
    push_to_output(crossing.slot);
  } else {
    shell().schedule(now + arbiter_latency_ps_, descriptor.ingress, kManagerDue, kGranted);
  }
  return end_ps;
}

/// Holds off the arbiter for its interval, or for one cycle if it has none and granted nothing.
void CrossbarManager::hold_off_arbiter(Picoseconds now) {
  const SwitchConfig& config = shell().config();
  const Cycles cycles = std::max<Cycles>(1, config.crossbar->arbiter.timing.interval_cycles);
  awaits_arbiter_ = true;
  const Picoseconds free_ps = std::max(now + Clock(config.pipeline.clock).min_duration(cycles),
                                       crossbar_.arbiter()->busy_until_ps());
  shell().schedule(free_ps, 0, kManagerDue, kArbiterFree);
}

void CrossbarManager::find_awaited_outputs(std::vector<PortSnapshot>& ports) const {
  for (PortId input = 0; input < shell().port_count(); ++input)
    ports[input].awaited_outputs = crossbar_.outputs_wanted_by(input);
}

}  // namespace weft
