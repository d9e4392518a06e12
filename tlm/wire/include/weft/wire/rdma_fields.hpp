#pragma once

// Accessors for the header fields that are specific to the RDMA transport. A Packet has no spare
// room, so each field is stored in members that its kind of packet does not otherwise use.
//
// | Packet                       | transport_word             | transport_bits  | group          |
// |------------------------------|----------------------------|-----------------|----------------|
// | write's first, read request  | the DMA length             | 1 on UC         |                |
// | atomic request               |                            | 2 x AtomicKind  |                |
// | other write, send            |                            | 1 on UC         |                |
// | datagram                     | the source queue pair      |                 |                |
// | first or last read response  | the MSN                    | 2 for an atomic |                |
// | acknowledgement, NAK         | the MSN's top byte, and    | RNR NAK's timer | the MSN's rest |
// |                              | the PSN that it answers    |                 |                |

#include <algorithm>
#include <cstdint>

#include <weft/wire/packet.hpp>

namespace weft {

/// Marks a write or a send as belonging to an unreliable connection (UC).
inline void set_unreliable(PacketHeaders& packet) { packet.transport_bits = 1; }
/// True if a write or a send belongs to an unreliable connection (UC), and not to a reliable one
/// (RC).
inline bool is_unreliable(const PacketHeaders& packet) { return (packet.transport_bits & 1) != 0; }

/// The operation that an atomic request asks for, or kNone for any other packet.
inline AtomicKind atomic_kind(const PacketHeaders& packet) {
  if (packet.opcode != Opcode::kReadRequest) return AtomicKind::kNone;
  return packet.transport_bits == 2   ? AtomicKind::kFetchAdd
         : packet.transport_bits == 4 ? AtomicKind::kCompareSwap
                                      : AtomicKind::kNone;
}
/// Makes a read request into an atomic request.
inline void set_atomic_kind(PacketHeaders& packet, AtomicKind kind) {
  packet.transport_bits = 2 * static_cast<unsigned>(kind) & 0b110;
}

/// Makes a read response into an atomic's reply. The word that it returns counts as its payload.
inline void set_atomic_reply(PacketHeaders& packet) { packet.transport_bits = 2; }
/// True if the packet is the reply to an atomic request.
inline bool is_atomic_reply(const PacketHeaders& packet) {
  return packet.opcode == Opcode::kReadResponseEdge && packet.transport_bits == 2;
}

/// Sets the RETH's DMA length. A length too large for the field is stored as the field's maximum.
inline void set_dma_length(PacketHeaders& packet, Bytes bytes) {
  packet.transport_word = static_cast<std::uint32_t>(std::min<Bytes>(bytes, 0xFFFF'FFFF));
}

/// Sets the fields of an acknowledgement or a NAK. `answered` is the PSN of the packet that it
/// answers. `messages` is the MSN: the number of messages that the responder has received
/// completely and in order.
inline void set_answer(PacketHeaders& packet, std::uint32_t answered, std::uint32_t messages) {
  packet.transport_word = answered | messages >> 16 << 24;
  packet.group = static_cast<SourceId>(messages);
}

/// The PSN of the packet that an acknowledgement or a NAK answers.
inline std::uint32_t answered_sequence(const PacketHeaders& packet) {
  return packet.transport_word & 0xFFFFFF;
}

/// The message sequence number (MSN) of a packet that has an AETH.
inline std::uint32_t message_number(const PacketHeaders& packet) {
  if (is_read_response(packet.opcode)) return packet.transport_word & 0xFFFFFF;
  return packet.transport_word >> 24 << 16 | packet.group;
}

/// Sets an RNR NAK's timer to the shortest of InfiniBand's 32 values that is at least `delay_ps`.
/// If none is long enough, it uses the longest.
void set_rnr_timer(PacketHeaders& packet, Picoseconds delay_ps);

}  // namespace weft
