#pragma once

// The checks that a responder makes on a single request packet. They are needed because RTL may
// have made or changed the packet.

#include <weft/transport/work_request.hpp>
#include <weft/wire/rdma_fields.hpp>

namespace weft {

/// True if a packet's payload block agrees with its headers, and names only memory that the peer
/// may access. `memory` is null if there is no memory to check against.
bool has_sound_block(const Packet& packet, Bytes mtu_bytes, const HostMemory* memory);

/// True if a request's opcode belongs to the queue pair's service type, and its length is valid for
/// that opcode.
inline bool is_well_formed_request(const Packet& packet, ServiceType service, Bytes mtu_bytes) {
  const ServiceType own = packet.opcode == Opcode::kDatagram ? ServiceType::kDatagram
                          : is_unreliable(packet)            ? ServiceType::kUnreliable
                                                             : ServiceType::kReliable;
  if (own != service) return false;
  const bool is_write = packet.opcode == Opcode::kWriteFirst || packet.opcode == Opcode::kWrite;
  if (!is_write && !packet.payload) return false;
  if (!packet.ends_message) return packet.payload_bytes == mtu_bytes;
  return packet.payload_bytes <= mtu_bytes &&
         (packet.opcode != Opcode::kWriteFirst || packet.transport_word == packet.payload_bytes) &&
         (packet.opcode != Opcode::kReadRequest || service == ServiceType::kReliable);
}

}  // namespace weft
