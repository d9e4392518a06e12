#pragma once

#include <cstdint>
#include <vector>

#include <weft/base/pool.hpp>
#include <weft/wire/packet.hpp>

namespace weft {

/// What a packet says of the message that it belongs to.
struct MessageHeader {
  std::uint64_t message_id = 0;  ///< the sender's own number for the message
  Bytes message_bytes = 0;
  Bytes offset = 0;               ///< of this packet, or of what it asks for, within the message
  std::uint64_t address = 0;      ///< of the message in the responder's memory
  std::int64_t sends_before = 0;  ///< on this connection, which tells a send's receive buffer
  std::int64_t read_packets = 0;  ///< how many responses a read request asks for
  bool moves_bytes = false;
  bool tells_receiver = false;
};

/// The header fields and payload that a packet carries only when someone needs them. The packets
/// of a write that moves no real data have none, but for the last if its receiver is to be told.
struct PayloadBlock {
  MessageHeader header;
  std::vector<std::uint8_t> bytes{};  ///< empty unless data is moved
  Slot next = kNoSlot;
};

/// Holds the cargo of a fabric's packets, which stay small by naming a slot in it. The device that
/// consumes or drops a packet removes its cargo.
class PayloadPool : public Pool<PayloadBlock> {
 public:
  void discard(const Packet& packet) {
    if (packet.has_cargo()) remove(packet.attachment);
  }
};

}  // namespace weft
