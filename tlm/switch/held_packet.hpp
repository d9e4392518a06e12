#pragma once

#include <weft/base/pool.hpp>
#include <weft/base/prefetch.hpp>
#include <weft/link/packet.hpp>

namespace weft {

/// A packet from its announcement to a switch until the switch sends it on.
struct alignas(kCacheLineBytes) HeldPacket {
  [[no_unique_address]] Packet packet;
  Lane lane = 0;  ///< in which it came; the packet's own fields give the one in which it leaves
  Slot next = kNoSlot;
  PortId ingress = 0;
  PortId egress = 0;
  Picoseconds head_ps = 0;
  Picoseconds tail_ps = 0;
};

static_assert(sizeof(HeldPacket) == kCacheLineBytes);

using PacketPool = Pool<HeldPacket>;

}  // namespace weft
