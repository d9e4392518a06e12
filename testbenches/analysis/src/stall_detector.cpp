#include <algorithm>
#include <utility>

#include <weft/analysis/detail/fabric_report.hpp>
#include <weft/analysis/detail/stall_detector.hpp>

namespace weft {
namespace {

/// In packet times, at the least speed-up.
constexpr int kSlowestCrossing = 10;

Picoseconds longest_quiet_time(const Fabric& fabric, Picoseconds now) {
  const LinkConfig& link = fabric.plan().link;
  const Bytes frame_bytes = link.framing.largest_frame_bytes() + link.framing.gap_bytes();
  const Bytes timer_bytes =
      link.uses_credits() ? kCreditRepeatBytes : link.pause_quanta * kPauseQuantumBytes;
  BitsPerSecond slowest_fault_rate = kFastestRate;
  bool has_lost_frames = false;
  for (const Fault& fault : fabric.plan().faults) {
    if (fault.start_ps > now) break;
    slowest_fault_rate = std::min(slowest_fault_rate, fault.rate.value_or(kFastestRate));
    has_lost_frames = has_lost_frames || fault.kind == Fault::Kind::kLinkDown;
  }
  Picoseconds link_ps = 0;
  for_each_port(fabric, [&](NodeId, PortId, const Port& port) {
    const PortConfig& config = port.config();
    // Only after a lost or late frame does a port wait for a timer.
    const bool may_wait = config.cable.loss > 0 || link.can_pause_expire() || has_lost_frames;
    const Bytes bytes =
        (may_wait ? timer_bytes : 0) + kSlowestCrossing * frame_bytes + kPauseFrameWireBytes;
    link_ps =
        std::max(link_ps, time_to_send(bytes, std::min(config.cable.rate, slowest_fault_rate)) +
                              config.latency_out_ps() + config.far.pause_response_ps);
  });
  Picoseconds switch_ps = 0;
  for (const auto& device : fabric.switches()) {
    const Pipeline& pipeline = device->pipeline();
    switch_ps = std::max(switch_ps, pipeline.latency_ps() + pipeline.longest_service(frame_bytes));
  }
  Picoseconds watchdog_ps = 0;
  for (const SwitchConfig& config : fabric.plan().switch_configs) {
    if (config.watchdog) watchdog_ps = std::max(watchdog_ps, config.watchdog->patience_ps);
  }
  return link_ps + switch_ps + watchdog_ps;
}

}  // namespace

StallDetector::StallDetector(const Fabric& fabric)
    : fabric_(fabric),
      patience_ps_(4 * longest_quiet_time(fabric, 0)),
      next_look_ps_(patience_ps_) {}

bool StallDetector::has_stalled(Picoseconds last_delivery_ps, Picoseconds next_event_ps) {
  if (last_delivery_ps > next_look_ps_ - patience_ps_) {  // spares a visit to every port
    next_look_ps_ += patience_ps_;
    return false;
  }
  if (fabric_.packets_held() == 0) {
    next_look_ps_ =
        std::min(std::max(next_look_ps_, next_event_ps), 4 * kLatestTime) + patience_ps_;
    return false;
  }
  // A host that is slow, but has its work booked, will move again.
  Picoseconds booked_until_ps = 0;
  for (const auto& host : fabric_.hosts()) {
    if (host->dma() != nullptr)
      booked_until_ps = std::max(booked_until_ps, host->dma()->busy_until());
  }
  // So will a port under a pause storm that has an end.
  for (const Fault& fault : fabric_.plan().faults) {
    if (fault.kind == Fault::Kind::kPauseStorm && fault.start_ps <= next_look_ps_)
      booked_until_ps = std::max(booked_until_ps, fault.end_ps);
  }
  if (booked_until_ps > next_look_ps_ - patience_ps_) {
    next_look_ps_ = std::max(next_look_ps_, booked_until_ps) + patience_ps_;
    return false;
  }
  // A fault that has begun since the last look calls for more patience, and so for another look.
  const Picoseconds had_ps =
      std::exchange(patience_ps_, 4 * longest_quiet_time(fabric_, next_look_ps_));
  next_look_ps_ += patience_ps_;
  const std::int64_t now_moved = movement();
  return std::exchange(last_movement_, now_moved) == now_moved && had_ps == patience_ps_;
}

std::int64_t StallDetector::movement() const {
  std::int64_t steps = 0;
  for_each_port(fabric_, [&](NodeId, PortId, const Port& port) {
    const PortCounters& counters = port.counters();
    steps += counters.packets_sent + counters.credit_updates_sent + counters.resumes_sent;
  });
  for (const auto& device : fabric_.switches()) steps += device->steps_taken();
  return steps;
}

}  // namespace weft
