#include <algorithm>

#include <weft/link/pfc.hpp>
#include <weft/link/pfc_flow_control.hpp>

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

/// Makes the frames and keeps the times of a port's PFC, in PfcBlock's place.
/// The RTL's tick is a picosecond, so that its timers end exactly when the model's do.
class PfcTransactor final : public Transactor {
 public:
  explicit PfcTransactor(const Placement& placement)
      : rtl_(placement.rtl),
        port_(placement.port),
        link_(pausing_link(placement)),
        used_priorities_(static_cast<Lane>(32 - __builtin_clz(link_.pfc_priorities))) {
    const BitsPerSecond rate = placement.plan.ports_of(placement.node)[port_].cable.rate;
    const Picoseconds pause_ps = time_to_send(link_.pause_quanta * kPauseQuantumBytes, rate);
    const Picoseconds refresh_ps = time_to_send(link_.refresh_quanta * kPauseQuantumBytes, rate);
    const int priorities = rtl_.capacity("Priorities", used_priorities_, "switch.pfc.priorities");
    rtl_.configure("quantum_i", divide_up(pause_ps * 65'536, link_.pause_quanta),
                   "a pause quantum in 65,536ths of a picosecond");
    rtl_.configure("pause_quanta_i", link_.pause_quanta, "the pause time");
    rtl_.configure("refresh_ticks_i", refresh_ps, "the refresh time in picoseconds");
    tick_bits_ = rtl_.field_bits(pause_left_, priorities, pause_ps, "a pause in picoseconds");
    rtl_.input("elapsed_i", pause_ps, "a pause in picoseconds");
  }

  void attach(NodeModule& device) override {
    Port& port = *device.find_port(port_);
    model_ = {link_.pause_quanta, link_.refresh_quanta, port.config().cable.rate};
    port.replace_flow_control(
        std::make_unique<PfcFlowControl<PfcTransactor&>>(port.context(), *this));
  }

  /// The RTL is always asked.
  static bool is_quiet() { return false; }

  bool has_frame(LaneMask wanted, Picoseconds now) {
    advance_to(now);
    if (wanted != wanted_.get()) {
      wanted_.set(wanted);
      rtl_.await_outputs();
    }
    return rtl_.decide(has_frame_, model_.has_frame(wanted, now)) != 0;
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

    const bool is_due = model_.refresh_at() != kNever;
    refresh_at_ps_ = kNever;
    if (rtl_.decide(is_pausing_, is_due) != 0) {
      refresh_at_ps_ = now + rtl_.decide(refresh_left_, is_due ? model_.refresh_at() - now : 0);
    }
    return frame;
  }

  Picoseconds refresh_at() const { return refresh_at_ps_; }

  void load(Lane priority, std::uint16_t quanta, Picoseconds now) {
    advance_to(now);
    model_.load(priority, quanta, now);
    load_priority_.set(priority);
    load_quanta_.set(quanta);
    rtl_.request(load_);
  }

  LaneMask paused(Picoseconds now) {
    advance_to(now);
    return static_cast<LaneMask>(rtl_.decide(paused_, model_.paused(now)));
  }

  Picoseconds next_expiry(Picoseconds now) {
    advance_to(now);
    Picoseconds earliest = kNever;
    for (Lane priority = 0; priority < used_priorities_; ++priority) {
      const Picoseconds left =
          rtl_.decide(pause_left_, priority, tick_bits_, model_.left(priority, now));
      if (left > 0) earliest = std::min(earliest, now + left);
    }
    return earliest;
  }

 private:
  /// A gap too long for the port runs every timer out all the same.
  void advance_to(Picoseconds now) {
    if (now == time_ps_) return;
    rtl_.request(elapsed_, elapsed_.can_hold(now - time_ps_) ? count_of(now - time_ps_) : -1);
    time_ps_ = now;
  }

  RtlHarness& rtl_;
  PortId port_;
  const LinkConfig& link_;
  Lane used_priorities_;
  int tick_bits_ = 0;
  PfcBlock model_{0, 0, kSlowestRate};
  Picoseconds time_ps_ = 0;
  Picoseconds refresh_at_ps_ = kNever;
  Pin elapsed_ = rtl_.input("elapsed_i");
  Pin wanted_ = rtl_.input("wanted_i", link_.pfc_priorities, "the mask of priorities");
  Pin take_frame_ = rtl_.input("take_frame_i");
  Pin load_ = rtl_.input("load_i");
  Pin load_priority_ = rtl_.input("load_priority_i", used_priorities_ - 1, "the last priority");
  Pin load_quanta_ = rtl_.input("load_quanta_i", link_.pause_quanta, "the pause time");
  Pin has_frame_ = rtl_.output("has_frame_o");
  Pin frame_enabled_ = rtl_.output("frame_enabled_o");
  Pin frame_quanta_ = rtl_.output("frame_quanta_o");
  Pin is_pausing_ = rtl_.output("is_pausing_o");
  Pin refresh_left_ = rtl_.output("refresh_left_o");
  Pin paused_ = rtl_.output("paused_o");
  Pin pause_left_ = rtl_.output("pause_left_o");
};

const Transactors::Shipped kPfcTransactor("pfc", make_transactor<PfcTransactor>);

}  // namespace
}  // namespace weft
