#include "request_checks.hpp"

#include <algorithm>

#include <weft/transport/reliability_config.hpp>

namespace weft {

[[gnu::noinline]] bool has_sound_block(const Packet& packet, Bytes mtu_bytes,
                                       const HostMemory* memory) {
  const MessageHeader& header = packet.payload->header;
  if (packet.moves_bytes() && packet.payload->bytes.size() != packet.payload_bytes) return false;
  if (is_read_response(packet.opcode)) return true;  // the read request decides where the data goes
  if (header.offset < 0 || header.atomic.kind != atomic_kind(packet)) return false;
  if (header.atomic &&
      (!header.moves_bytes || header.offset != 0 || header.message_bytes != kAtomicBytes ||
       header.address % sizeof(std::uint64_t) != 0))
    return false;
  Bytes bytes = packet.payload_bytes;
  if (packet.opcode == Opcode::kReadRequest) {
    bytes = header.message_bytes - header.offset;
    // A read of zero bytes has one response.
    const std::int64_t max_packets =
        std::clamp<std::int64_t>(divide_up(bytes, mtu_bytes), 1, kSequenceWindow);
    if (bytes < 0 || header.offset % mtu_bytes != 0 || header.read_packets < 1 ||
        header.read_packets > max_packets)
      return false;
  }
  const bool names_memory = packet.opcode != Opcode::kSend && packet.opcode != Opcode::kDatagram;
  return !header.moves_bytes || !names_memory || memory == nullptr ||
         memory->is_registered({header.address + static_cast<std::uint64_t>(header.offset), bytes});
}

}  // namespace weft
