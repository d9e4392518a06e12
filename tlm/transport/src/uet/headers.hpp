#pragma once

// Where Ultra Ethernet's fields lie in a Packet. Every packet that carries data or asks for it has
// a payload block, which the packets of a message share where they can.
//
//   packet    opcode         sequence             transport_word             block header
//   request   as RDMA's      its PSN              its place in the message   CreditTarget
//   ACK       kAck           what called for it   the service time in ns     AckState
//   NACK      kNak, kRnrNak  what it refuses      the PSN that is expected
//   control   kCnp           the next new PSN     credit, in kByteUnit

#include <cstdint>

#include <weft/wire/framing.hpp>

namespace weft::uet {

/// Counts of bytes travel in this unit.
constexpr Bytes kByteUnit = 256;
/// The most packets that a connection has past the oldest unacknowledged one: 255 times 128.
constexpr std::int64_t kMaxPsnRange = 32'640;
constexpr std::int64_t kSackBits = 64;

/// Numbers have 32 bits on the wire. Each end counts without wrapping, and calls that an index.
constexpr std::uint32_t wrap(std::int64_t index) { return static_cast<std::uint32_t>(index); }
/// The index nearest to `reference` that has this number.
constexpr std::int64_t unwrap(std::uint32_t number, std::int64_t reference) {
  return reference + static_cast<std::int32_t>(number - wrap(reference));
}

/// The low three of `transport_bits`, whose meaning depends on the kind of packet.
enum Flag : std::uint8_t {
  kIdempotent = 1,  ///< of a request, an ACK or a NACK

  kOrdered = 2,  ///< of a request
  kSyn = 4,      ///< likewise: its sender has not yet heard from its peer

  kOfResent = 2,  ///< of an ACK
  kOfProbe = 4,

  kLastHop = 2,  ///< of a NACK, which without either is for a trim on the way
  kOutOfOrder = 4,
};

/// All of `transport_bits`, in a control packet.
enum class Control : std::uint8_t { kProbe = 6, kCredit = 7, kCreditRequest = 8 };

inline bool has(const PacketHeaders& packet, Flag flag) {
  return (packet.transport_bits & flag) != 0;
}
inline void set(PacketHeaders& packet, Flag flag, bool is_set = true) {
  packet.transport_bits = (packet.transport_bits | (is_set ? unsigned{flag} : 0U)) & 0x1FU;
}

/// The top two of `transport_bits` tell a packet's copies apart, and a NACK echoes them.
inline unsigned copy_of(const PacketHeaders& packet) { return packet.transport_bits >> 3U; }
inline void set_copy(PacketHeaders& packet, unsigned copy) {
  packet.transport_bits = (packet.transport_bits | copy << 3U) & 0x1FU;
}

/// What an ACK says of its whole connection.
struct AckState {
  std::uint32_t expected = 0;  ///< every PSN before this has arrived
  std::uint32_t sack_base = 0;
  std::uint64_t sack = 0;            ///< a bit for each PSN from `sack_base`; a 0 says nothing
  std::uint32_t received_units = 0;  ///< of all new packets so far, rounded up
  std::uint16_t out_of_order = 0;    ///< packets that have arrived beyond `expected`
  std::uint8_t penalty = 0;
};

/// In each request under RCCC: the total that its sender wants to have been granted.
struct CreditTarget {
  std::uint32_t units = 0;
};

/// What a frame counts for against windows and credit: its UDP length and 40.
inline Bytes nominal_bytes(const Framing& framing, Bytes frame_bytes) {
  if (framing.overhead_bytes) return frame_bytes;
  return frame_bytes - (framing.vlan ? 42 : 38) + 40;
}

}  // namespace weft::uet
