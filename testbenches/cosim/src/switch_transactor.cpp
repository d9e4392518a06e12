#include <algorithm>

#include <weft/switch/switch.hpp>

#include "switch_mac.hpp"
#include "switch_settings.hpp"

namespace weft {
namespace {

RtlHarness& checked_harness(const Placement& placement) {
  check_switch_settings(placement);
  return placement.rtl;
}

/// Puts the RTL switch behind a model's ports, and clocks it from the event wheel. It has no timer,
/// so the edges at which it is empty and nothing arrives are skipped.
class SwitchTransactor final : public Transactor, private EventClient {
 public:
  explicit SwitchTransactor(const Placement& placement)
      : rtl_(checked_harness(placement)),
        clock_(placement.switch_config().pipeline.clock),
        scoreboard_(routes_of(placement)) {
    configure_switch(placement);
  }

  void attach(Device& device) override {
    model_ = &dynamic_cast<Switch&>(device);
    client_ = device.wheel().add_client(*this);
    for (PortId id = 0; id < device.port_count(); ++id)
      macs_.emplace_back(device, id, rtl_, pins_, scoreboard_, [this] { look_ahead(); });

    std::uint64_t lid = 0;
    for (const std::uint64_t ports : scoreboard_.routes()) {
      route_lid_.set(++lid);
      route_ports_.set(ports);
      rtl_.request(route_write_);
    }
    for (int lane = 0; lane < device.link().qos.lanes; ++lane) {
      for (SwitchMac& mac : macs_) mac.train(static_cast<Lane>(lane));
      rtl_.tick();
    }
  }

 private:
  void on_events(Picoseconds now, const std::vector<Event>& /*events*/) override {
    alarm_.ring(now);
    const Cycles edge = clock_.edge_at_or_before(now);
    if (edge >= next_edge_) {
      next_edge_ = edge + 1;
      const Picoseconds period_ps = clock_.time_of(next_edge_) - now;
      for (SwitchMac& mac : macs_) mac.drive(now, period_ps);
      rtl_.tick();
      for (SwitchMac& mac : macs_) mac.sample(now, period_ps);
    }
    look_ahead();
  }

  /// Brings the model's accounts up to date, and books the next edge that matters.
  void look_ahead() {
    std::int64_t packets = 0;
    Picoseconds need_ps = scoreboard_.is_empty() ? kNever : 0;
    for (const SwitchMac& mac : macs_) {
      packets += mac.packets_gained();
      need_ps = std::min(need_ps, mac.next_need_ps());
    }
    model_->account_for(packets, static_cast<Cells>(held_cells_.get()));
    if (need_ps == kNever || rtl_.has_failed()) return;
    const Picoseconds edge_ps = clock_.time_of(
        std::max(next_edge_, clock_.edge_at_or_after(std::max(need_ps, model_->wheel().now()))));
    if (alarm_.arm(edge_ps)) model_->wheel().schedule({edge_ps, client_, 0, 0, 0});
  }

  RtlHarness& rtl_;
  Clock clock_;
  Scoreboard scoreboard_;
  SwitchPins pins_{rtl_};
  Pin route_write_ = rtl_.input("route_write_i");
  Pin route_lid_ = rtl_.input("route_lid_i");
  Pin route_ports_ = rtl_.input("route_ports_i");
  Pin held_cells_ = rtl_.output("held_cells_o");
  std::deque<SwitchMac> macs_;
  Switch* model_ = nullptr;
  ClientId client_ = 0;
  Alarm alarm_;
  Cycles next_edge_ = 0;
};

const Transactors::Entry kSwitchTransactor("switch", make_transactor<SwitchTransactor>);

}  // namespace
}  // namespace weft
