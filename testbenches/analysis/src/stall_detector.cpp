#include <algorithm>
#include <utility>

#include <weft/analysis/detail/stall_detector.hpp>

namespace weft {
namespace {

/// The time that a packet takes to cross a crossbar with the minimum speed-up, in packet times.
constexpr int kSlowestCrossing = 10;

Picoseconds longest_time_in(const FabricPlan& plan, NodeId node, Bytes frame_bytes) {
  const SwitchConfig& config = plan.switch_config(node);
  const BlockTiming arbiter = config.crossbar ? config.crossbar->arbiter.timing : BlockTiming();
  return plan.switch_latency_ps(node) + Pipeline(config.pipeline, {}).longest_service(frame_bytes) +
         Clock(config.pipeline.clock).time_of(arbiter.latency_cycles + arbiter.interval_cycles);
}

// The longest time for which nothing may move in a fabric that has not stalled, given the faults
// that have started by `now`.
Picoseconds longest_quiet_time(const FabricPlan& plan, Picoseconds now) {
  const LinkConfig& link = plan.link;
  const Bytes frame_bytes = link.framing.largest_wire_bytes();
  const Bytes timer_bytes =
      std::max(link.has_credits ? kCreditRepeatBytes : 0, link.pause_quanta * kPauseQuantumBytes);
  BitsPerSecond slowest_fault_rate = kFastestRate;
  bool has_lost_frames = false;
  for (const Fault& fault : plan.faults) {
    if (fault.start_ps > now) break;
    slowest_fault_rate = std::min(slowest_fault_rate, fault.rate.value_or(kFastestRate));
    has_lost_frames = has_lost_frames || fault.kind == Fault::Kind::kLinkDown ||
                      fault.kind == Fault::Kind::kLinkErrors;
  }
  Picoseconds link_ps = 0;
  const auto add_link = [&](const PortConfig& config) {
    // A port waits for a timer only after a frame was lost or late.
    const bool may_wait = config.cable.loss > 0 || link.can_pause_expire() || has_lost_frames;
    const Bytes bytes =
        (may_wait ? timer_bytes : 0) + kSlowestCrossing * frame_bytes + kPauseFrameWireBytes;
    link_ps =
        std::max(link_ps, time_to_send(bytes, std::min(config.cable.rate, slowest_fault_rate)) +
                              config.latency_out_ps() + config.cable.max_element_ps -
                              config.cable.min_element_ps + config.far.pause_response_ps +
                              config.near.max_pause_delay_ps());
  };
  Picoseconds switch_ps = 0;
  for (NodeId node = 0; node < plan.topology.node_count(); ++node) {
    for (PortId id = 0; id < plan.topology.port_count(node); ++id)
      add_link(plan.port_config({node, id}));
    if (!plan.topology.is_host(node))
      switch_ps = std::max(switch_ps, longest_time_in(plan, node, frame_bytes));
  }
  Picoseconds watchdog_ps = 0;
  for (const SwitchConfig& config : plan.switch_configs) {
    if (config.watchdog) watchdog_ps = std::max(watchdog_ps, config.watchdog->patience_ps);
  }
  return link_ps + switch_ps + watchdog_ps;
}

}  // namespace

StallDetector::StallDetector(const FabricPlan& plan, const Network& network)
    : plan_(plan),
      network_(network),
      patience_ps_(4 * longest_quiet_time(plan, 0)),
      next_look_ps_(patience_ps_) {}

bool StallDetector::has_stalled(Picoseconds now, Picoseconds last_delivery_ps,
                                Picoseconds next_event_ps) {
  next_look_ps_ = now + patience_ps_;
  if (last_delivery_ps > now - patience_ps_) return false;  // this saves a visit to every port
  const Activity activity = network_.activity();
  if (activity.packets_held == 0) {
    next_look_ps_ = std::min(std::max(now, next_event_ps), 4 * kLatestTime) + patience_ps_;
    return false;
  }
  // A device that has work scheduled will move again. So will a port under a pause storm that has
  // an end.
  Picoseconds busy_until_ps = activity.busy_until_ps;
  for (const Fault& fault : plan_.faults) {
    if (fault.kind == Fault::Kind::kPauseStorm && fault.start_ps <= now)
      busy_until_ps = std::max(busy_until_ps, fault.end_ps);
  }
  if (busy_until_ps > now - patience_ps_) {
    next_look_ps_ = std::max(now, busy_until_ps) + patience_ps_;
    return false;
  }
  // A fault that has started since the last check may raise the patience. The fabric is then
  // checked once more before it counts as stalled.
  const Picoseconds had_ps = std::exchange(patience_ps_, 4 * longest_quiet_time(plan_, now));
  next_look_ps_ = now + patience_ps_;
  return std::exchange(last_movement_, activity.steps) == activity.steps && had_ps == patience_ps_;
}

}  // namespace weft
