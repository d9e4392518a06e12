#pragma once

#include <array>
#include <functional>
#include <vector>

#include <weft/base/fifo.hpp>
#include <weft/link/port.hpp>

namespace weft {

/// The receiving side of a port on a link of flits. On such a link a packet can be interrupted by
/// gaps, so its tail may arrive later than was announced. Under store and forward, the packet's
/// arrival event waits for the real tail. Under cut-through, the gaps are passed on to the next
/// link.
class FlitReceiver {
 public:
  /// The timing of a packet's passage through a cut-through device.
  struct Passage {
    Picoseconds latency_ps = 0;  ///< the minimum from receiving a packet to sending it
    Picoseconds cycle_ps = 0;    ///< the maximum that the phase of the device's clock adds
    /// The callback of `await_tail`.
    std::function<void(Slot)> on_whole{};
  };

  explicit FlitReceiver(const PortContext& context) : port_(context.port), link_(context.link) {}

  // Called by a cut-through device.

  void set_passage(Passage passage) { passage_ = std::move(passage); }
  /// Calls `on_whole` once the packet's `tail_ps` is final. That is at the earliest one picosecond
  /// before the tail arrives.
  void await_tail(Slot slot, Picoseconds now);
  /// Forwards a packet's gaps to `egress`, which has just started to send the packet. The packet is
  /// identified by the head and tail times with which it was announced.
  void relay(Picoseconds head_ps, Picoseconds tail_ps, Port& egress, Lane lane, Picoseconds now);

  // Called by the port.

  /// Takes an announced packet, whose first bit reaches the port at `arrival_ps`.
  void on_packet(Slot slot, Picoseconds arrival_ps, Picoseconds duration_ps);
  void on_gap(const Transfer& transfer, Picoseconds arrival_ps);
  void on_timer(std::uint32_t argument, Picoseconds now);

 private:
  /// A gap in a packet. The packet is identified by the arrival time of its head.
  struct Gap {
    Picoseconds due_ps;
    Picoseconds head_ps;
    Picoseconds until_ps;
    Picoseconds left_ps;

    Picoseconds tail_ps() const { return until_ps + left_ps; }
  };

  struct Span {
    Picoseconds head_ps = 0;
    Picoseconds tail_ps = 0;
  };

  struct Relay {
    Span packet;
    Port* egress;
    Lane lane;
    Picoseconds lag_ps;  ///< the minimum time from a bit's arrival to its departure
  };

  Picoseconds tail_of(Span packet) const;
  /// True if the packet's tail is final. Otherwise sets a timer to check again.
  bool is_whole(Slot slot, bool was_taken_in, Picoseconds now);
  void take_gap(const Gap& gap, Picoseconds now);
  void pass_on(const Gap& gap, const Relay& relay, Picoseconds now) const;

  Port& port_;
  const LinkConfig& link_;
  Passage passage_;
  std::array<Span, kServiceLevels> last_announced_{};  ///< by lane
  Fifo<Gap> announced_gaps_;
  std::vector<Gap> gaps_;  ///< the gaps of packets that may still be in the device's pipeline
  std::vector<Relay> relays_;
};

}  // namespace weft
