#pragma once

#include <weft/link/pfc.hpp>
#include <weft/link/port.hpp>
#include <weft/sim/timer.hpp>

namespace weft {

/// Priority flow control (PFC). `Pfc` makes the pause frames and keeps the pause timers. It has the
/// interface of PfcBlock, and may be RTL.
template <class Pfc>
class PfcFlowControl final : public FlowControl {
 public:
  PfcFlowControl(const PortContext& context, Pfc pfc)
      : port_(context.port),
        priorities_(context.link.pfc_priorities),
        pfc_(std::forward<Pfc>(pfc)) {
    port_.set_frame_due(!pfc_.is_quiet());
  }

  void request_pause(Lane priority, bool pause) override {
    requested_ = pause ? requested_ | lane_bit(priority) : without(requested_, lane_bit(priority));
    port_.set_frame_due(true);
  }

  void set_storm(bool is_storming) override {
    forced_ = is_storming ? priorities_ : 0;
    port_.set_frame_due(true);
  }

  bool has_frame(Picoseconds now) override { return pfc_.has_frame(wanted(), now); }

  void send_frame(Picoseconds now) override {
    Transfer transfer;
    transfer.pause = pfc_.take_frame(wanted(), now);
    port_.set_frame_due(!pfc_.is_quiet());
    port_.counters().count_sent(transfer.pause);
    if (refresh_timer_.arm(pfc_.refresh_at()))
      port_.set_flow_control_timer(pfc_.refresh_at(), kRefreshDue);
    port_.send_control(LinkPhase::kPause, transfer, kPauseFrameWireBytes, now);
  }

  /// Each priority's pause is packed into the argument of the timer that applies it: the quanta
  /// above a 4-bit lane.
  void on_frame(LinkPhase phase, const Transfer& transfer, Picoseconds tail_ps) override {
    if (phase != LinkPhase::kPause) return;
    for (LaneMask rest = transfer.pause.enabled & priorities_; rest != 0;
         rest = without_lowest(rest)) {
      const std::uint32_t quanta = transfer.pause.quanta[lowest_lane(rest)];
      port_.set_flow_control_timer(tail_ps + port_.config().near.pause_response_ps,
                                   kPauseTakesEffect, quanta << 4 | lowest_lane(rest));
    }
  }

  void on_timer(unsigned timer, std::uint32_t argument, Picoseconds now) override {
    if (timer == kRefreshDue) {
      refresh_timer_.ring(now);
      const Picoseconds due_ps = pfc_.refresh_at();
      if (due_ps > now && refresh_timer_.arm(due_ps))
        port_.set_flow_control_timer(due_ps, kRefreshDue);
      return;
    }
    if (timer == kPauseTakesEffect) {
      const auto quanta = static_cast<std::uint16_t>(argument >> 4);
      port_.counters().pauses_received += quanta != 0 ? 1 : 0;
      pfc_.load(argument & 0xF, quanta, now);
    } else {
      expiry_timer_.ring(now);
    }
    port_.hold_lanes(pfc_.paused(now), now);
    const Picoseconds expiry_ps = pfc_.next_expiry(now);
    if (expiry_timer_.arm(expiry_ps)) port_.set_flow_control_timer(expiry_ps, kPauseExpires);
  }

 private:
  enum PfcTimer : std::uint8_t { kPauseTakesEffect, kPauseExpires, kRefreshDue };

  LaneMask wanted() const { return requested_ | forced_; }

  Port& port_;
  LaneMask priorities_;
  LaneMask requested_ = 0;
  LaneMask forced_ = 0;
  Pfc pfc_;
  Timer expiry_timer_;
  Timer refresh_timer_;
};

}  // namespace weft
