#include <deque>

#include <weft/base/clock.hpp>
#include <weft/sim/timer.hpp>
#include <weft/switch/traffic_manager.hpp>

#include "switch_configuration.hpp"
#include "switch_mac.hpp"
#include "switch_settings.hpp"
#include "transactor.hpp"

namespace weft {
namespace {

/// The pins of the RTL switch that belong to no port.
struct ControlPins {
  explicit ControlPins(RtlHarness& rtl)
      : route_write(rtl.input("route_write_i")),
        route_lid(rtl.input("route_lid_i")),
        route_ports(rtl.input("route_ports_i")),
        held_cells(rtl.output("held_cells_o")),
        update_cycles(stated_forwarding_cycles(rtl).value_or(0)) {}

  Pin route_write, route_lid, route_ports, held_cells;
  Cycles update_cycles;  ///< for how long a credit update may keep the design busy
};

/// The RTL InfiniBand switch as a node of a fabric, clocked by the scheduler.
///
/// If the design allows it, edges are skipped while the switch is empty and nothing arrives.
/// Otherwise the clock runs on for kPatienceCycles, in case a timer sends a credit update. Any
/// edges after that are run when the next frame arrives.
class RtlSwitch final : public NodeModule, private Actor {
 public:
  /// The harness, the pins and the scoreboard must outlive it.
  RtlSwitch(const sc_core::sc_module_name& name, const NodeContext& context, RtlHarness& rtl,
            const SwitchPins& pins, const ControlPins& control, PacketSwitchScoreboard& scoreboard)
      : NodeModule(name),
        scheduler_(context.device.scheduler),
        actor_(scheduler_.add(*this, EventPhase::kModules)),
        rtl_(rtl),
        pins_(pins),
        control_(control),
        scoreboard_(scoreboard),
        clock_(context.plan.switch_config(context.node).pipeline.clock),
        lanes_(context.device.link.qos.lanes) {
    for (PortId id = 0; id < context.plan.topology.port_count(context.node); ++id)
      macs_.emplace_back(context.device, context.ports[id], id, rtl, pins, scoreboard,
                         [this] { schedule_next_edge(); });
  }

  /// After the reset: writes the routes, and trains the links.
  void bring_up() {
    std::uint64_t lid = 0;
    for (const std::uint64_t ports : scoreboard_.routes()) {
      control_.route_lid.set(++lid);
      control_.route_ports.set(ports);
      rtl_.pulse(control_.route_write);
    }
    for (int lane = 0; lane < lanes_; ++lane) {
      for (SwitchMac& mac : macs_) mac.train(static_cast<Lane>(lane));
      rtl_.tick();
    }
    drive_idle_inputs();
  }

  /// True if every output has credits for a packet of this size in every lane.
  bool may_send_all(std::int64_t packet_blocks) const {
    for (const SwitchMac& mac : macs_) {
      for (int lane = 0; lane < lanes_; ++lane) {
        if (mac.credits(static_cast<Lane>(lane)) < packet_blocks) return false;
      }
    }
    return true;
  }

  LinkSide sockets(PortId port) override { return macs_[port].sockets(); }

  DeviceSnapshot snapshot(const BlockReport& report) const override {
    DeviceSnapshot snapshot;
    for (const SwitchMac& mac : macs_) snapshot.ports.push_back({mac.counters()});
    snapshot.packets.held = activity().packets_held;
    if (held_bytes_ != 0) snapshot.leaks.emplace_back("cells were never freed");
    report.add(kBufferPeakCounter, peak_bytes_);
    return snapshot;
  }

  Activity activity() const override {
    Activity all;
    for (const SwitchMac& mac : macs_)
      all +=
          {mac.packets_gained(), mac.counters().packets_sent + mac.counters().credit_updates_sent};
    return all;
  }

  BufferSnapshot buffer_snapshot() const override { return {held_bytes_}; }
  LaneSnapshot lane_snapshot(PortId port, Lane lane) const override {
    return {false, macs_[port].credits(lane)};
  }

 private:
  void on_events(Picoseconds now, const std::vector<Event>& /*events*/) override {
    timer_.ring(now);
    const Cycles edge = clock_.edge_at_or_before(now);
    if (edge >= next_edge_) {
      if (edge > next_edge_) rtl_.catch_up();
      rtl_.note_time();
      rtl_.note_work();
      next_edge_ = edge + 1;
      const Picoseconds period_ps = clock_.time_of(next_edge_) - now;
      for (SwitchMac& mac : macs_) mac.drive(now, period_ps);
      rtl_.tick();
      for (SwitchMac& mac : macs_) mac.sample(now, period_ps);
      held_bytes_ = bytes_in(static_cast<Cells>(control_.held_cells.get()), kBeatBytes);
      peak_bytes_ = std::max(peak_bytes_, held_bytes_);
      if (!scoreboard_.is_empty() && !rtl_.design().may_skip_idle)
        awake_until_ = edge + RtlHarness::kPatienceCycles;
      if (pins_.rx_credit.valid.get() != 0)
        awake_until_ = std::max(awake_until_, next_edge_ + control_.update_cycles);
      if (next_edge_ >= awake_until_) drive_idle_inputs();
    }
    schedule_next_edge();
  }

  /// Makes the inputs idle, so that nothing goes in or comes out at the edges that are run late.
  void drive_idle_inputs() const {
    if (rtl_.design().may_skip_idle) return;
    for (const Pin* pin :
         {&pins_.rx_valid, &pins_.rx_credit.valid, &pins_.tx_ready, &pins_.tx_credit_ready})
      pin->set(0);
  }

  /// Schedules the next edge that the design needs.
  void schedule_next_edge() {
    Picoseconds need_ps = scoreboard_.is_empty() && next_edge_ >= awake_until_ ? kNever : 0;
    for (const SwitchMac& mac : macs_) need_ps = std::min(need_ps, mac.next_need_ps());
    if (need_ps == kNever || rtl_.has_failed()) return;
    const Picoseconds edge_ps = clock_.time_of(
        std::max(next_edge_, clock_.edge_at_or_after(std::max(need_ps, scheduler_.now()))));
    if (timer_.arm(edge_ps)) scheduler_.schedule({edge_ps, actor_});
  }

  Scheduler& scheduler_;
  ActorId actor_;
  RtlHarness& rtl_;
  const SwitchPins& pins_;
  const ControlPins& control_;
  PacketSwitchScoreboard& scoreboard_;
  Clock clock_;
  int lanes_;
  std::deque<SwitchMac> macs_;
  Timer timer_;
  Cycles next_edge_ = 0;
  Cycles awake_until_ = 0;
  Bytes held_bytes_ = 0;
  Bytes peak_bytes_ = 0;
};

RtlHarness& checked_harness(const Placement& placement) {
  check_switch_settings(placement);
  return placement.rtl;
}

/// Puts an RtlSwitch in the place of one node.
class SwitchTransactor final : public Transactor {
 public:
  explicit SwitchTransactor(const Placement& placement)
      : rtl_(checked_harness(placement)),
        link_(placement.plan.link),
        node_(placement.node),
        scoreboard_(routes_of(placement)) {
    configure_switch(placement);
  }

  void amend(FabricPlan& plan) override {
    plan.replace_device(node_, [this](const NodeContext& context) {
      return std::make_unique<RtlSwitch>(context.name, context, rtl_, pins_, control_, scoreboard_);
    });
  }

  void attach(NodeModule& device) override {
    switch_ = &dynamic_cast<RtlSwitch&>(device);
    switch_->bring_up();
  }

  void explain_stall() override {
    if (!scoreboard_.is_empty() &&
        switch_->may_send_all(link_.blocks_in(link_.framing.largest_frame_bytes())))
      rtl_.stall(pins_.tx_valid.name() +
                 " sends none of the packets that it holds, though it has credits");
  }

 private:
  RtlHarness& rtl_;
  const LinkConfig& link_;
  NodeId node_;
  RtlSwitch* switch_ = nullptr;
  PacketSwitchScoreboard scoreboard_;
  SwitchPins pins_{rtl_};
  ControlPins control_{rtl_};
};

const Transactors::Shipped kSwitchTransactor("switch", make_transactor<SwitchTransactor>);

}  // namespace
}  // namespace weft
