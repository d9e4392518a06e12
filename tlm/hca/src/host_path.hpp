#pragma once

// The way between a host's memory and its adapter's port. Hca chooses one of the two kinds, and
// calls it directly, so they have the same members and no base.

#include <weft/hca/hca.hpp>

namespace weft {

/// A packet on its way from its endpoint to the port.
struct OutboundPacket {
  Packet packet;
  QueuePairNumber queue_pair = 0;
  bool is_refused = false;  ///< by the memory, so it must not be sent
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
  bool is_refused = false;  ///< by the memory
};

/// Copies a packet's data from a memory that takes no time.
[[gnu::noinline]] inline void read_from(HostMemory& memory, TxDescriptor& descriptor) {
  std::uint8_t* data = descriptor.packet.payload.edit().bytes.data();
  for (const Segment& segment : descriptor.source)
    memory.read(segment, std::exchange(data, data + segment.bytes));
}

/// For a host side that takes no time.
class InstantHostPath {
 public:
  explicit InstantHostPath(Hca& hca) : hca_(hca) {}

  /// The lanes that have a data packet for the port.
  LaneMask ready_lanes(Picoseconds /*now*/) const { return hca_.turns_.ready_lanes(); }
  HeadPacket head(Lane lane) const {
    return {hca_.turns_.first_ready(lane).endpoint->next_frame_bytes()};
  }

  OutboundPacket take(Lane lane, Picoseconds now) {
    QueuePair& pair = hca_.turns_.first_ready(lane);
    TxDescriptor descriptor = pair.take_turn(now);
    if (descriptor.packet.moves_bytes() && !descriptor.source.empty())
      read_from(*pair.options.memory, descriptor);
    return {std::move(descriptor.packet), pair.number(), false, descriptor.cookie, now, now};
  }

  /// Takes room in the receive buffer. False if the packet is dropped.
  static bool admit(const Packet& /*packet*/) { return true; }
  /// `pair` is null if it has been closed.
  void write(DmaWrite& write, QueuePair* pair, Picoseconds now) {
    hca_.finish_write(write, pair, now);
  }

  /// Does what is due, after the adapter's events of an instant.
  static void advance(Picoseconds /*now*/) {}
  /// Asks for an event when something is next due, once the adapter is done with an instant.
  static void set_timer(Picoseconds /*now*/) {}

 private:
  Hca& hca_;
};

}  // namespace weft
