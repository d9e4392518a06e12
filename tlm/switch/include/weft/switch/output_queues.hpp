#pragma once

#include <vector>

#include <weft/base/pool.hpp>
#include <weft/link/descriptor.hpp>
#include <weft/switch/buffer_policy.hpp>

namespace weft {

class Switch;

/// The queues from which a switch's ports send. There is one queue for each port and lane.
class OutputQueues {
 public:
  /// The pool must outlive the queues.
  OutputQueues(PacketPool& pool, PortId ports, int lanes)
      : pool_(pool),
        port_count_(ports),
        ports_(ports),
        queues_(ports * static_cast<std::size_t>(lanes)) {}

  /// Returns the lanes of a port whose queues are not empty.
  LaneMask backlog(PortId egress) const { return ports_[egress].backlog; }
  /// Returns the first packet of a queue, which must not be empty.
  const Packet& head(PortId egress, Lane lane) const {
    return pool_[queue(egress, lane).packets.front()].packet;
  }
  /// Returns a queue's length. It counts every packet that has left the pipeline for this queue and
  /// has not been sent, including those that wait before a crossbar.
  Cells cells(PortId egress, Lane lane) const { return queue(egress, lane).cells; }
  /// Adds to a queue's length, and returns the new length.
  Cells add_cells(PortId egress, Lane lane, Cells cells) {
    return queue(egress, lane).cells += cells;
  }

  /// Puts a packet at the tail of the queue that its descriptor names.
  void push(Slot slot) {
    const Descriptor& descriptor = pool_[slot];
    PortQueues& port = ports_[descriptor.egress];
    if (port.backlog == 0) port.next_out = slot;
    port.backlog |= lane_bit(descriptor.egress_lane);
    queue(descriptor.egress, descriptor.egress_lane).packets.push(pool_, slot);
  }

  /// Removes the packet at one end of a queue, which must not be empty.
  Slot pop(PortId egress, Lane lane, QueueEnd end) {
    SlotQueue& packets = queue(egress, lane).packets;
    const Slot slot = end == QueueEnd::kHead ? packets.pop(pool_) : packets.pop_back(pool_);
    PortQueues& port = ports_[egress];
    pool_.prefetch_slot(port.next_out = packets.front());
    if (packets.empty()) port.backlog = without(port.backlog, lane_bit(lane));
    return slot;
  }

  /// Removes the packet nearest to `end` for which `is_wanted(descriptor)` is true. Returns kNoSlot
  /// if there is none.
  template <class IsWanted>
  Slot take_nearest(PortId egress, Lane lane, QueueEnd end, IsWanted is_wanted) {
    SlotQueue& packets = queue(egress, lane).packets;
    const bool is_from_head = end == QueueEnd::kHead;
    const Slot first = is_from_head ? packets.front() : packets.back();
    const Slot last = is_from_head ? packets.back() : packets.front();
    Slot slot = first;
    while (slot != kNoSlot && !is_wanted(pool_[slot]))
      slot = slot == last ? kNoSlot : is_from_head ? pool_[slot].next : pool_[slot].previous;
    if (slot == kNoSlot) return kNoSlot;
    if (slot == first) return pop(egress, lane, end);
    packets.erase(pool_, slot);
    return slot;
  }

  /// Calls `visit(descriptor)` for every packet, queue by queue.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Queue& each : queues_) {
      for (Slot slot = each.packets.front(); slot != kNoSlot; slot = pool_[slot].next)
        visit(pool_[slot]);
    }
  }

 private:
  friend struct Prefetcher<Switch>;

  struct Queue {
    SlotQueue packets;
    Cells cells = 0;
  };
  struct PortQueues {
    Slot next_out = kNoSlot;  ///< a guess at the next packet to be sent, for prefetching
    LaneMask backlog = 0;
  };

  const Queue& queue(PortId egress, Lane lane) const {
    return queues_[lane * port_count_ + egress];
  }
  Queue& queue(PortId egress, Lane lane) { return queues_[lane * port_count_ + egress]; }

  PacketPool& pool_;
  std::size_t port_count_;
  std::vector<PortQueues> ports_;
  std::vector<Queue> queues_;
};

}  // namespace weft
