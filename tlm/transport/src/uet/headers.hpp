#pragma once

// Where Ultra Ethernet's header fields are stored in a Packet. Every packet that carries or
// requests data has a payload block. The packets of a message share one block where they can.
//
//   packet    opcode         sequence             transport_word             block header
//   request   as RDMA's      its PSN              its place in the message   CreditTarget
//   ACK       kAck           the PSN it answers   the service time in ns     AckState
//   NACK      kNak, kRnrNak  the PSN it refuses   the PSN that is expected
//   control   kCnp           the next new PSN     credit, in kByteUnit

#include <cstdint>

#include <weft/wire/framing.hpp>

namespace weft::uet {

/// Byte counts in headers are in this unit.
constexpr Bytes kByteUnit = 256;
/// The maximum number of packets that a connection may send beyond its oldest unacknowledged
/// packet: 255 x 128.
constexpr std::int64_t kMaxPsnRange = 32'640;
constexpr std::int64_t kSackBits = 64;

/// Sequence numbers and totals have 32 bits on the wire. Each end keeps a count that does not wrap,
/// which is called an index.
constexpr std::uint32_t wrap(std::int64_t index) { return static_cast<std::uint32_t>(index); }
/// The index nearest to `reference` that wraps to this number.
constexpr std::int64_t unwrap(std::uint32_t number, std::int64_t reference) {
  return reference + static_cast<std::int32_t>(number - wrap(reference));
}

/// The flags in the low three bits of `transport_bits`. Their meaning depends on the kind of
/// packet.
enum Flag : std::uint8_t {
  kIdempotent = 1,  ///< in a request, an ACK or a NACK

  kOrdered = 2,  ///< in a request
  kSyn = 4,      ///< in a request: the sender has not yet heard from its peer

  kOfResent = 2,  ///< in an ACK, as is the next
  kOfProbe = 4,

  kLastHop = 2,  ///< in a NACK, as is the next; with neither, an earlier switch trimmed
  kOutOfOrder = 4,
};

/// The kind of a control packet, which takes all of `transport_bits`.
enum class Control : std::uint8_t { kProbe = 6, kCredit = 7, kCreditRequest = 8 };

inline bool has(const PacketHeaders& packet, Flag flag) {
  return (packet.transport_bits & flag) != 0;
}
inline void set(PacketHeaders& packet, Flag flag, bool is_set = true) {
  packet.transport_bits = (packet.transport_bits | (is_set ? unsigned{flag} : 0U)) & 0x1FU;
}

/// Which transmission of a packet this is, modulo 4. It is in the top two bits of `transport_bits`,
/// and a NACK echoes it.
inline unsigned copy_of(const PacketHeaders& packet) { return packet.transport_bits >> 3U; }
inline void set_copy(PacketHeaders& packet, unsigned copy) {
  packet.transport_bits = (packet.transport_bits | copy << 3U) & 0x1FU;
}

/// The state of the whole connection, which each ACK reports.
struct AckState {
  std::uint32_t expected = 0;  ///< every PSN before this has arrived
  std::uint32_t sack_base = 0;
  std::uint64_t sack = 0;            ///< a bit per PSN from `sack_base`; 0 means unknown
  std::uint32_t received_units = 0;  ///< the size of all new packets so far, rounded up
  std::uint16_t out_of_order = 0;    ///< packets that have arrived beyond `expected`
  std::uint8_t penalty = 0;
};

/// The total credit that a sender wants to have been granted. Under RCCC, each request carries it.
struct CreditTarget {
  std::uint32_t units = 0;
};

/// The size that a frame counts as against windows and credit: its UDP length plus 40.
inline Bytes nominal_bytes(const Framing& framing, Bytes frame_bytes) {
  if (framing.overhead_bytes) return frame_bytes;
  return frame_bytes - (framing.vlan ? 42 : 38) + 40;
}

}  // namespace weft::uet
