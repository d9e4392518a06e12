#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include <weft/base/fifo.hpp>
#include <weft/switch/traffic_manager.hpp>

namespace weft {

/// Tracks the multicast packets in a switch's memory. Each packet is stored once, and has one copy
/// for each of its outputs. A copy is a descriptor that is queued and sent like any packet, but has
/// no cells of its own.
class Replicas {
 public:
  struct Copy {
    Slot slot;  ///< kNoSlot once the output has started to send the copy
    PortId egress;
  };

  /// The pool must outlive this object.
  Replicas(PacketPool& pool, PortId ports) : pool_(pool), arrivals_(ports) {}

  /// Records the admitted copies of one packet, of which the first holds the cells. It also chains
  /// the copies by their `next` fields, so that they pass through the pipeline together.
  void store(const std::vector<Slot>& copies);

  void note_sent(const Descriptor& copy);
  /// Records that a copy has been dropped. Call it before `release` for that copy.
  void note_dropped(const Descriptor& copy);
  /// Releases a copy. If it was its packet's last, returns the egress lane in which the first copy
  /// was admitted.
  std::optional<Lane> release(const BufferClaim& copy);

  /// Returns the copies of the multicast packet that is still arriving by a port, except any that
  /// have been dropped. Null if no such packet is arriving.
  const std::vector<Copy>* arriving_at(PortId ingress, Picoseconds now) const {
    return now < arrivals_[ingress].tail_ps ? &arrivals_[ingress].copies : nullptr;
  }

 private:
  struct Stored {
    Slot next = kNoSlot;
    std::size_t copies = 0;
    Lane first_lane = 0;
  };

  struct Share {
    Slot stored = kNoSlot;
    Picoseconds head_ps = 0;  ///< distinguishes the packets of one input
  };

  struct Arrival {
    Picoseconds head_ps = 0;
    Picoseconds tail_ps = 0;
    std::vector<Copy> copies;
  };

  Fifo<Share>& shares_like(const BufferClaim& copy);
  std::vector<Copy>::iterator find_arriving(const Descriptor& copy);

  PacketPool& pool_;
  Pool<Stored> stored_;
  /// The stored packet of each copy, queued by ports and lanes. A BufferClaim does not identify its
  /// packet, and need not: the copies with the same ports and lanes are released in order, unless
  /// they are dropped.
  std::unordered_map<std::uint64_t, Fifo<Share>> shares_;
  std::vector<Arrival> arrivals_;  ///< the last multicast packet of each ingress
};

}  // namespace weft
