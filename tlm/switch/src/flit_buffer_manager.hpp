#pragma once

#include <vector>

#include <weft/link/flit_sender.hpp>
#include <weft/switch/switch_shell.hpp>
#include <weft/switch/traffic_manager.hpp>

namespace weft {

/// The counterpart of SharedBufferManager for links that carry flits. On such a link, a port can
/// have two packets in progress. Each packet keeps its memory until its tail has really been sent.
class FlitBufferManager final : public TrafficManager {
 public:
  explicit FlitBufferManager(const TrafficManagerContext& context)
      : TrafficManager(context), departures_(context.ports.size()) {}

  void enqueue(Slot slot, Picoseconds /*now*/) override { push_to_output(slot); }
  void on_transmit(const BufferClaim& claim, Picoseconds tail_ps) override {
    departures_[claim.egress].push_back(claim);
    shell().port(claim.egress).wake_at(tail_ps);
  }
  void on_discard(const BufferClaim& claim, Picoseconds now) override { release(claim, now); }

  /// Frees the packets whose tails have left. The packet that started last always ends first.
  void on_wake(PortId id, Picoseconds now) override {
    Port& port = shell().port(id);
    for (std::vector<BufferClaim>& claims = departures_[id]; !claims.empty(); claims.pop_back()) {
      const Picoseconds tail_ps = port.flit_sender().tail_ps(claims.back().egress_lane);
      if (tail_ps > now) return port.wake_at(tail_ps);
      release(claims.back(), now);
    }
  }

 private:
  std::vector<std::vector<BufferClaim>> departures_;  ///< by egress
};

}  // namespace weft
