#include <algorithm>

#include <fmt/format.h>

#include <weft/link/pfc.hpp>
#include <weft/link/pfc_flow_control.hpp>

#include "pfc_ticks.hpp"
#include "transactor.hpp"

namespace weft {
namespace {

constexpr int kQuantaBits = 16;

const LinkConfig& pausing_link(const Placement& placement) {
  const LinkConfig& link = placement.plan.link;
  const LinkLayer& layer =
      link.layer_of(placement.plan.topology.link({placement.node, placement.port}).cable);
  if (layer.flow_control_name == "pfc" && link.pfc_priorities != 0) return link;
  throw ValueError("the links do not use PFC", layer.backpressure == Backpressure::kCredits
                                                   ? "use the block credit_manager"
                                                   : "set switch.pfc.enabled = true");
}

/// Runs RTL in the place of a port's PfcBlock, which makes PFC frames and keeps the pause timers.
///
/// Timers that count picoseconds expire exactly when the model's do, and the RTL reports when that
/// will be. Timers that count cycles only come close to the model's. In `replace` mode they are
/// polled in each cycle while they run.
class PfcTransactor final : public Transactor {
 public:
  explicit PfcTransactor(const Placement& placement)
      : rtl_(placement.rtl),
        port_id_(placement.port),
        link_(pausing_link(placement)),
        used_priorities_(static_cast<Lane>(32 - __builtin_clz(link_.pfc_priorities))) {
    const BitsPerSecond rate = placement.plan.ports_of(placement.node)[port_id_].cable.rate;
    const Picoseconds pause_ps = time_to_send(link_.pause_quanta * kPauseQuantumBytes, rate);
    const Picoseconds refresh_ps = time_to_send(link_.refresh_quanta * kPauseQuantumBytes, rate);
    const std::int64_t fine_quantum = count_of(divide_up(pause_ps * 65'536, link_.pause_quanta));
    quantum_ps_ = time_to_send(kPauseQuantumBytes, rate);
    counts_cycles_ = find_pfc_tick(rtl_.design(), link_, fine_quantum) == PfcTick::kCycle;
    const Clock ticks(counts_cycles_ ? rtl_.frequency() : Clock::kFastest);
    const std::string tick = counts_cycles_ ? "cycle" : "picosecond";

    const int priorities = rtl_.capacity("Priorities", used_priorities_, "switch.pfc.priorities");
    rtl_.configure("quantum_i", ticks.edge_at_or_after(fine_quantum),
                   "a pause quantum in 65,536ths of a " + tick);
    rtl_.configure("pause_quanta_i", link_.pause_quanta, "the pause time");
    rtl_.configure("refresh_ticks_i", ticks.edge_at_or_after(refresh_ps),
                   "the refresh time in " + tick + "s");
    if (counts_cycles_) {
      if (elapsed_) elapsed_->set(1);
    } else {
      is_pausing_ = rtl_.output("is_pausing_o");
      refresh_left_ = rtl_.output("refresh_left_o");
      pause_left_ = rtl_.output("pause_left_o");
      rtl_.input("elapsed_i", pause_ps, "a pause in picoseconds");
    }
    if (pause_left_) {
      tick_bits_ = rtl_.field_bits(*pause_left_, priorities, ticks.edge_at_or_after(pause_ps),
                                   "a pause in " + tick + "s");
    }
    rtl_.allow_refusal();
  }

  void attach(NodeModule& device) override {
    port_ = device.find_port(port_id_);
    model_ = {link_.pause_quanta, link_.refresh_quanta, port_->config().cable.rate};
    port_->replace_flow_control(with_timing(
        port_->context(), std::make_unique<PfcFlowControl<PfcTransactor&>>(port_->context(), *this),
        turns_of(rtl_)));
  }

  void follow_traffic(const std::function<bool()>& is_done) override { is_done_ = is_done; }

  void explain_stall() override {
    if (without(port_holds_, model_.paused(rtl_.now())) != 0) stall_for_endless_pause();
  }

  /// The port must always ask the RTL, even when no priority is paused.
  static bool is_quiet() { return false; }

  bool has_frame(LaneMask wanted, Picoseconds now) {
    if ((wanted | paused_at_peer_) == 0 && is_long_after_traffic(now)) return false;
    advance_to(now);
    if (wanted != wanted_.get()) {
      wanted_.set(wanted);
      wanted_since_ps_ = now;
      rtl_.await_outputs();
    }
    const bool expected = model_.has_frame(wanted, now);
    if (counts_cycles_ && !rtl_.replaces()) {
      // The RTL may refresh a pause a little earlier or later than the model.
      if (expected) rtl_.await(has_frame_, count_of(slack_ps() / rtl_.duration_of(1)));
      if (!expected && model_.has_frame(wanted, now + slack_ps())) return false;
    }
    if (rtl_.decide(has_frame_, expected) != 0) return true;
    if (is_polled()) look_for_frame_again(wanted, now);
    return false;
  }

  PauseFrame take_frame(LaneMask wanted, Picoseconds now) {
    has_frame(wanted, now);
    PauseFrame frame = model_.take_frame(wanted, now);
    frame.enabled = static_cast<std::uint8_t>(rtl_.decide(frame_enabled_, frame.enabled));
    for (int priority = 0; priority < used_priorities_; ++priority) {
      std::uint16_t& quanta = frame.quanta[priority];
      quanta =
          static_cast<std::uint16_t>(rtl_.decide(frame_quanta_, priority, kQuantaBits, quanta));
    }
    rtl_.request(take_frame_);
    paused_at_peer_ = wanted;

    const bool is_due = model_.refresh_at() != kNever;
    if (counts_cycles_) {
      refresh_at_ps_ = is_polled() ? now + rtl_.duration_of(1) : model_.refresh_at();
    } else if (rtl_.decide(*is_pausing_, is_due) != 0) {
      refresh_at_ps_ = now + rtl_.decide(*refresh_left_, is_due ? model_.refresh_at() - now : 0);
    } else {
      refresh_at_ps_ = kNever;
    }
    return frame;
  }

  Picoseconds refresh_at() const { return refresh_at_ps_; }

  void load(Lane priority, std::uint16_t quanta, Picoseconds now) {
    advance_to(now);
    model_.load(priority, quanta, now);
    pauses_end_ps_ = std::max(pauses_end_ps_, now + model_.left(priority, now));
    load_priority_.set(priority);
    load_quanta_.set(quanta);
    rtl_.request(load_);
  }

  LaneMask paused(Picoseconds now) {
    advance_to(now);
    if (counts_cycles_ && !rtl_.replaces()) {
      compare_timers(now);
      return model_.paused(now);
    }
    return port_holds_ = static_cast<LaneMask>(rtl_.decide(paused_, model_.paused(now)));
  }

  Picoseconds next_expiry(Picoseconds now) {
    advance_to(now);
    if (is_polled()) {
      if (port_holds_ != 0 && now > pauses_end_ps_ + patience_ps()) stall_for_endless_pause();
      return (port_holds_ | model_.paused(now)) != 0 ? now + rtl_.duration_of(1) : kNever;
    }
    if (counts_cycles_) return model_.next_expiry(now);
    Picoseconds earliest = kNever;
    for (Lane priority = 0; priority < used_priorities_; ++priority) {
      const Picoseconds left =
          rtl_.decide(*pause_left_, priority, tick_bits_, model_.left(priority, now));
      if (left > 0) earliest = std::min(earliest, now + left);
    }
    return earliest;
  }

 private:
  bool is_polled() const { return counts_cycles_ && rtl_.replaces() && !rtl_.has_failed(); }
  Picoseconds patience_ps() const { return rtl_.duration_of(RtlHarness::kPatienceCycles); }

  /// True if the traffic ended long ago. Timers of finished flows still wake the port, and clocking
  /// the RTL up to an acknowledgement timeout would cost millions of cycles.
  bool is_long_after_traffic(Picoseconds now) const {
    return !rtl_.design().may_skip_idle && now > time_ps_ + patience_ps() && is_done_();
  }

  /// The tolerance for a timer that counts cycles or whole quanta, compared with the model's timer.
  Picoseconds slack_ps() const {
    constexpr int kRoundingCycles = 4;
    return rtl_.max_lead_ps() + rtl_.lead_ps() + quantum_ps_ +
           rtl_.duration_of(kRoundingCycles + rtl_.design().latency_cycles);
  }

  void advance_to(Picoseconds now) {
    if (now == time_ps_) return;
    rtl_.note_work();
    rtl_.catch_up();
    if (counts_cycles_) {
      if (!rtl_.replaces()) compare_timers(now);
    } else {
      // A gap that does not fit the pin becomes the pin's maximum, which expires every timer too.
      rtl_.pulse(*elapsed_, elapsed_->can_hold(now - time_ps_) ? count_of(now - time_ps_) : -1);
    }
    time_ps_ = now;
  }

  void compare_timers(Picoseconds now) {
    const Picoseconds slack = slack_ps();
    const LaneMask running = model_.paused(now + slack);
    const auto unsure =
        static_cast<LaneMask>(model_.paused(std::max<Picoseconds>(0, now - slack)) ^ running);
    for (Lane priority = 0; priority < used_priorities_; ++priority) {
      if (!has_lane(unsure, priority))
        rtl_.expect(paused_, priority, 1, has_lane(running, priority) ? 1 : 0);
      if (!pause_left_) continue;
      const Picoseconds left_ps = model_.left(priority, now);
      const Picoseconds own_ps =
          rtl_.duration_of(static_cast<Cycles>(pause_left_->field(priority, tick_bits_)));
      if (own_ps > left_ps + slack || own_ps < left_ps - slack)
        rtl_.expect(*pause_left_, priority, tick_bits_,
                    Clock(rtl_.frequency()).edge_at_or_after(left_ps));
    }
  }

  /// Polls the RTL for a PFC frame in the next cycle. A pause that never comes is a stall. A resume
  /// is optional, because the pause expires by itself.
  void look_for_frame_again(LaneMask wanted, Picoseconds now) {
    const bool is_overdue = now > wanted_since_ps_ + patience_ps();
    if (is_overdue && without(wanted, paused_at_peer_) != 0) {
      rtl_.stall(fmt::format("{} has offered no pause in {}", has_frame_.name(),
                             format_duration(patience_ps())));
    }
    if (wanted != 0 || (paused_at_peer_ != 0 && !is_overdue))
      port_->wake_at(now + rtl_.duration_of(1));
  }

  void stall_for_endless_pause() {
    rtl_.stall(paused_.name() + " holds a priority whose pause has ended");
  }

  RtlHarness& rtl_;
  PortId port_id_;
  Port* port_ = nullptr;
  const LinkConfig& link_;
  Lane used_priorities_;
  std::function<bool()> is_done_;
  bool counts_cycles_ = false;
  int tick_bits_ = 0;
  Picoseconds quantum_ps_ = 0;
  PfcBlock model_{0, 0, kSlowestRate};
  Picoseconds time_ps_ = 0;
  Picoseconds refresh_at_ps_ = kNever;
  Picoseconds wanted_since_ps_ = 0;
  Picoseconds pauses_end_ps_ = 0;  ///< no pause from the peer lasts beyond this
  LaneMask paused_at_peer_ = 0;    ///< the priorities that the last frame was to pause
  LaneMask port_holds_ = 0;
  Pin wanted_ = rtl_.input("wanted_i", link_.pfc_priorities, "the mask of priorities");
  Pin take_frame_ = rtl_.input("take_frame_i");
  Pin load_ = rtl_.input("load_i");
  Pin load_priority_ = rtl_.input("load_priority_i", used_priorities_ - 1, "the last priority");
  Pin load_quanta_ = rtl_.input("load_quanta_i", link_.pause_quanta, "the pause time");
  Pin has_frame_ = rtl_.output("has_frame_o");
  Pin frame_enabled_ = rtl_.output("frame_enabled_o");
  Pin frame_quanta_ = rtl_.output("frame_quanta_o");
  Pin paused_ = rtl_.output("paused_o");
  // A design that counts cycles may lack these.
  std::optional<Pin> elapsed_ = rtl_.optional_input("elapsed_i");
  std::optional<Pin> is_pausing_ = rtl_.optional_output("is_pausing_o");
  std::optional<Pin> refresh_left_ = rtl_.optional_output("refresh_left_o");
  std::optional<Pin> pause_left_ = rtl_.optional_output("pause_left_o");
};

const Transactors::Shipped kPfcTransactor("pfc", make_transactor<PfcTransactor>,
                                          {/*shipped_cycles=*/1, /*is_of_port=*/true});

}  // namespace
}  // namespace weft
