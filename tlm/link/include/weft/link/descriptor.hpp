#pragma once

#include <weft/base/pool.hpp>
#include <weft/wire/packet.hpp>

namespace weft {

/// Which of a switch's egress reserves holds a packet: memory set aside for one output queue, or
/// for all of a port's queues. kCopy marks a copy of a multicast packet, which shares the
/// original's memory.
enum class EgressReserve : std::uint8_t { kNone, kQueue, kPort, kCopy };

/// A packet together with a device's metadata about it. It exists from the packet's announcement
/// until the device forwards or consumes the packet.
struct Descriptor {
  Packet packet;
  Picoseconds head_ps = 0;  ///< when its first bit arrives
  Picoseconds tail_ps = 0;
  Slot next = kNoSlot;
  Slot previous = kNoSlot;
  PortId ingress = 0;
  PortId egress = 0;
  Lane ingress_lane = 0;
  Lane egress_lane = 0;
  EgressReserve reserve = EgressReserve::kNone;  ///< the reserve that holds it instead of a pool
  bool is_for_agent = false;
};

/// Holds the descriptors of all the devices in a partition. The pool is shared so that a forwarded
/// packet reuses the slot that it has just left, which is still in the cache.
class PacketPool : public Pool<Descriptor> {
 public:
  /// Frees a slot, and returns its packet.
  Packet take(Slot slot) {
    Packet packet = std::move((*this)[slot].packet);
    remove(slot);
    return packet;
  }
};

}  // namespace weft
