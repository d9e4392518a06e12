// The part of Port that reports its state to snapshots and analyses.

#include <algorithm>

#include <weft/link/port.hpp>

#include "port_cold_state.hpp"

namespace weft {
namespace {

const Resource kHeldByScheduler{
    Resource::Kind::kDelay,
    "the transmit scheduler, which held its packets back {} (see link.scheduler)"};

const Resource kHeldByShaper{
    Resource::Kind::kDelay,
    "a shaper, which held its packets back {} (see the greatest rates of switch.class)"};

const Resource kReplayBuffer{
    Resource::Kind::kDelay,
    "the replay buffer, which was full {} (see link.replay.buffer and link.replay.frames)"};

const Counter kReplayStall("link.replay_stall_ns",
                           "The total time for which a port had a packet to send but was idle "
                           "because its replay buffer was full, at the worst port.",
                           Counter::Kind::kPeakTime);

}  // namespace

bool Port::is_at_rest() const {
  return held_ == 0 && flow_control_->is_at_rest() &&
         (!has_retry_ || cold_->retry->packets_kept() == 0);
}

Picoseconds Port::busy_until_ps() const {
  Picoseconds until_ps = metered_ != 0 ? flow_control_->busy_until_ps() : Picoseconds{0};
  if (has_flits()) until_ps = std::max(until_ps, wire_.free_at());
  if (!always_asks_) return until_ps;
  return std::max({until_ps, cold_->held_back_until_ps,
                   has_retry_ ? cold_->retry->busy_until_ps() : Picoseconds{0}});
}

void Port::report(const BlockReport& report) const {
  flow_control_->report(report);
  if (tx_scheduler_) tx_scheduler_->report(report);
  if (has_flits()) flit_sender().report(report);
  if (has_retry_) {
    cold_->retry->report(report);
    report.add(kReplayStall, cold_->without_room.elapsed(report.now()));
  }
  report.offer(cold_->qos->is_shaped() ? kHeldByShaper : kHeldByScheduler,
               cold_->held_back.elapsed(report.now()));
  report.offer(kReplayBuffer, cold_->without_room.elapsed(report.now()));
}

}  // namespace weft
