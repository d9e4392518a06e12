#pragma once

#include <weft/base/released.hpp>

namespace weft {

class PayloadPool;
struct Packet;
struct PayloadBlock;

/// Replaces release 0.1's index of a packet's payload block. It is an empty member, so its address
/// is the packet's address, through which the pool finds the block.
struct Attachment {};

template <>
struct ReleasedMembers<PayloadPool> {
  /// Does nothing, because a packet now frees its own payload.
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
