#pragma once

#include <weft/base/released.hpp>
#include <weft/wire/payload.hpp>

namespace weft {

struct Packet;

template <>
struct ReleasedMembers<Packet> {
  bool has_cargo() const;

  [[no_unique_address]] Attachment attachment;
};

}  // namespace weft

#include <weft/wire/control_frames.hpp>
#include_next <weft/wire/packet.hpp>

namespace weft {

constexpr int kMostPorts = kMaxPorts;
constexpr Bytes kCreditUpdateWireBytes = 6;

static_assert(std::is_empty_v<ReleasedMembers<Packet>>,
              "Weft itself is compiled without its members");

inline bool ReleasedMembers<Packet>::has_cargo() const {
  return static_cast<bool>(static_cast<const Packet&>(*this).payload);
}

inline const PayloadBlock& ReleasedMembers<PayloadPool>::operator[](
    const Attachment& attachment) const {
  return *reinterpret_cast<const Packet&>(attachment).payload;
}

inline PayloadBlock& ReleasedMembers<PayloadPool>::operator[](const Attachment& attachment) {
  return const_cast<Packet&>(reinterpret_cast<const Packet&>(attachment)).payload.edit();
}

}  // namespace weft
