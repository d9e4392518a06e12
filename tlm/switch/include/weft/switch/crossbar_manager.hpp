#pragma once

#include <unordered_map>
#include <vector>

#include <weft/sim/timer.hpp>
#include <weft/switch/crossbar.hpp>
#include <weft/switch/traffic_manager.hpp>

namespace weft {

/// The traffic manager of an input-queued switch. A packet waits before the crossbar, and keeps its
/// memory until its tail has crossed. Its output may start to send it once its head has crossed.
class CrossbarManager final : public TrafficManager {
 public:
  explicit CrossbarManager(const TrafficManagerContext& context);

  void enqueue(Slot slot, Picoseconds now) override { crossbar_.enqueue(slot, now); }
  void enqueue_alone(Slot slot, Picoseconds now) override;
  void on_transmit(const BufferClaim& claim, Picoseconds /*tail_ps*/) override {
    crossbar_.drain(claim.egress, claim.egress_lane, claim.frame_bytes);
  }
  void on_discard(const BufferClaim& claim, Picoseconds now) override { on_transmit(claim, now); }
  void on_timer(PortId input, std::uint32_t timer, Picoseconds now) override;
  bool has_work() const override { return crossbar_.may_start() && !awaits_arbiter_; }
  [[gnu::noinline]] void advance(Picoseconds now) override;
  void find_awaited_outputs(std::vector<PortSnapshot>& ports) const override;
  void report(const BlockReport& report) const override { crossbar_.report(report); }

  Crossbar& crossbar() { return crossbar_; }
  const Crossbar& crossbar() const { return crossbar_; }

 private:
  friend struct Prefetcher<Switch>;

  enum CrossbarTimer : std::uint8_t {
    kCrossed,
    kGranted,
    kArbiterFree,
    kCopiesCrossed,
    kCopiesGranted
  };

  struct Crossing {
    BufferClaim claim{};
    Slot slot = kNoSlot;
  };

  Picoseconds schedule_crossing(const Crossbar::Crossing& crossing, Picoseconds now);
  [[gnu::noinline]] void fan_out(const Crossbar::Crossing& matched, Picoseconds now);
  [[gnu::noinline]] void on_copies_timer(PortId input, std::uint32_t timer, Picoseconds now);
  [[gnu::noinline]] void hold_off_arbiter(Picoseconds now);

  bool awaits_arbiter_ = false;
  bool has_interval_;
  Picoseconds arbiter_latency_ps_;
  std::vector<Crossing> crossings_;  ///< by input
  Crossbar crossbar_;
  /// For each input, the copies of a multicast packet that cross together with the matched copy.
  std::unordered_map<PortId, std::vector<Crossing>> fan_outs_;
};

}  // namespace weft
