#pragma once

#include <weft/base/pool.hpp>
#include <weft/base/prefetch.hpp>
#include <weft/link/packet.hpp>

namespace weft {

/// A packet from its announcement to a switch until the switch sends it on.
struct alignas(kCacheLineBytes) HeldPacket {
  [[no_unique_address]] Packet packet;
  Slot next = kNoSlot;
  Picoseconds head_ps = 0;
  Picoseconds tail_ps = 0;
  PortId ingress = 0;
  PortId egress = 0;
  Lane lane = 0;
  bool is_corrupt = false;
};

static_assert(sizeof(HeldPacket) == kCacheLineBytes);

using PacketPool = Pool<HeldPacket>;

}  // namespace weft
