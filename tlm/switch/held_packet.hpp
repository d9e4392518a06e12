#pragma once

#include <weft/base/pool.hpp>
#include <weft/link/packet.hpp>

namespace weft {

/// A packet from its announcement to a switch until the switch sends it on.
struct HeldPacket {
  Packet packet;
  Picoseconds head_ps = 0;
  Picoseconds tail_ps = 0;  ///< when its last bit arrives; once queued, when it clears the pipeline
  Slot next = kNoSlot;
  PortId ingress = 0;
  PortId egress = 0;
  Lane lane = 0;
  bool is_corrupt = false;
};

using PacketPool = Pool<HeldPacket>;

}  // namespace weft
