#pragma once

// A host path moves packets between a host's memory and its adapter's ports. There are two kinds:
// InstantHostPath and DmaHostPath. Hca chooses one and calls it through templates, so the two have
// the same members but no base class.

#include <weft/hca/hca.hpp>

namespace weft {

/// A packet on its way from its endpoint to the port.
struct OutboundPacket {
  Packet packet;
  QueuePairNumber queue_pair = 0;
  bool is_refused = false;  ///< the memory refused the read, so the packet must not be sent
  std::int64_t cookie = TxDescriptor::kNoCookie;
  Picoseconds scheduled_ps = 0;
  Picoseconds fetched_ps = 0;
};

/// A packet on its way from the port to the host's memory.
struct DmaWrite {
  Packet packet;
  RxDescriptor descriptor{};
  Picoseconds arrived_ps = 0;
  Picoseconds due_ps = 0;
  bool is_refused = false;  ///< the memory refused the write
  PortId port = 0;          ///< the port by which the packet arrived
  /// The write goes through the DmaPort only after the earlier atomics have ended.
  bool is_stored_late = false;
};

/// Copies a packet's data from a memory that has no timing of its own.
[[gnu::noinline]] inline void read_from(HostMemory& memory, TxDescriptor& descriptor) {
  std::uint8_t* data = descriptor.packet.payload.edit().bytes.data();
  for (const Segment& segment : descriptor.source)
    memory.read(segment, std::exchange(data, data + segment.bytes));
}

/// The host path of an adapter whose host side takes no time.
class InstantHostPath {
 public:
  explicit InstantHostPath(Hca& hca) : hca_(hca) {}

  /// Returns the lanes that have a data packet for a port. `Id` is PortId or OnlyPort.
  template <class Id>
  LaneMask ready_lanes(Id id, Picoseconds /*now*/) const {
    return hca_.pair_scheduler_.ready_lanes(id);
  }
  template <class Id>
  HeadPacket head(Lane lane, Id id) const {
    return {hca_.pair_scheduler_.first_ready(lane, id).next_frame_bytes()};
  }

  template <class Id>
  OutboundPacket take(Lane lane, Id id, Picoseconds now) {
    QueuePair& pair = hca_.pair_scheduler_.first_ready(lane, id);
    TxDescriptor descriptor = pair.take_turn(id, now);
    if (descriptor.packet.moves_bytes() && !descriptor.source.empty())
      read_from(*pair.options.memory, descriptor);
    return {std::move(descriptor.packet), pair.number(), false, descriptor.cookie, now, now};
  }

  /// Allocates space in the receive buffer. Returns false if the packet must be dropped.
  static bool admit(const Packet& /*packet*/, PortId /*id*/) { return true; }
  /// Writes a packet's payload to the host. `pair` is null if the queue pair has been closed.
  void write(DmaWrite& write, QueuePair* pair, Picoseconds now) {
    hca_.finish_write(write, pair, now);
  }

  /// Does the work that is due. It is called after the adapter's events of each instant.
  static void advance(Picoseconds /*now*/) {}
  /// Schedules an event for the next work that will be due. It is called last at each instant.
  static void set_timer(Picoseconds /*now*/) {}

 private:
  Hca& hca_;
};

}  // namespace weft
