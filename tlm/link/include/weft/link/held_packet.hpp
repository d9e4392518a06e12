#pragma once

#include <weft/base/pool.hpp>
#include <weft/base/prefetch.hpp>
#include <weft/wire/packet.hpp>

namespace weft {

/// A packet from its announcement to a device until the device sends it on or consumes it.
struct alignas(kCacheLineBytes) HeldPacket {
  Packet packet;
  Slot next = kNoSlot;
  PortId ingress = 0;
  PortId egress = 0;
  Picoseconds head_ps = 0;
  Picoseconds tail_ps = 0;
};

static_assert(sizeof(HeldPacket) == kCacheLineBytes);

/// One serves a whole fabric, so a packet that is sent on takes the slot that it has just left.
using PacketPool = Pool<HeldPacket>;

}  // namespace weft
