#pragma once

#include <vector>

#include <weft/switch/switch_shell.hpp>
#include <weft/switch/traffic_manager.hpp>

namespace weft {

/// The traffic manager of an output-queued switch. A packet goes from the pipeline straight to its
/// output queue, and keeps its memory until its tail is on the wire.
class SharedBufferManager final : public TrafficManager {
 public:
  explicit SharedBufferManager(const TrafficManagerContext& context)
      : TrafficManager(context), departures_(context.ports.size()) {}

  void enqueue(Slot slot, Picoseconds /*now*/) override { push_to_output(slot); }
  void enqueue_alone(Slot slot, Picoseconds now) override { enqueue(slot, now); }
  void on_transmit(const BufferClaim& claim, Picoseconds tail_ps) override {
    departures_[claim.egress].end_ps = tail_ps;
    departures_[claim.egress].claim = claim;
    shell().port(claim.egress).wake_at(tail_ps);
  }
  void on_discard(const BufferClaim& claim, Picoseconds now) override { release(claim, now); }
  void on_wake(PortId port, Picoseconds now) override {
    if (departures_[port].end_ps > now) return;
    departures_[port].end_ps = kNever;
    release(departures_[port].claim, now);
  }

 private:
  friend struct Prefetcher<Switch>;

  struct Departure {
    Picoseconds end_ps = kNever;
    BufferClaim claim{};
  };

  std::vector<Departure> departures_;  ///< by egress
};

}  // namespace weft
