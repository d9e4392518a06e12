#pragma once

#include <weft/base/released.hpp>

namespace weft {

class PayloadPool;
struct Packet;
struct PayloadBlock;

/// Stands for the number of a packet's cargo. It takes no room, so its address is the packet's.
struct Attachment {};

template <>
struct ReleasedMembers<PayloadPool> {
  /// A packet now frees its own payload.
  void discard(const Packet& /*packet*/) {}
  const PayloadBlock& operator[](const Attachment& attachment) const;
  PayloadBlock& operator[](const Attachment& attachment);
};

}  // namespace weft

#include_next <weft/wire/payload.hpp>

namespace weft {

using Cargo = PayloadBlock;
using CargoHold = PayloadPool;

}  // namespace weft
