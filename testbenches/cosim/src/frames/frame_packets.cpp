#include "frame_packets.hpp"

#include <algorithm>
#include <cstring>

#include <weft/base/random.hpp>
#include <weft/wire/packet_frames.hpp>
#include <weft/wire/rdma_fields.hpp>

namespace weft {
namespace {

const char* noun_for(const PacketHeaders& packet) {
  if (atomic_kind(packet) != AtomicKind::kNone) return "atomic request";
  if (is_atomic_reply(packet)) return "atomic's reply";
  if (is_read_response(packet.opcode)) return "read response";
  switch (packet.opcode) {
    case Opcode::kWriteFirst:
    case Opcode::kWrite:
      return "write";
    case Opcode::kSend:
      return "send";
    case Opcode::kDatagram:
      return "datagram";
    case Opcode::kReadRequest:
      return "read request";
    case Opcode::kAck:
      return "acknowledgement";
    case Opcode::kCnp:
      return "CNP";
    default:
      return "NAK";
  }
}

std::string name_of_end(HostId host) {
  return host == kReductionEngine ? "a reduction engine" : "host" + std::to_string(host);
}

}  // namespace

RdmaFrame frame_for(const InboundFrame& inbound, const Framing& framing) {
  const Packet& packet = inbound.packet;
  RdmaFrame frame = frame_of(packet, framing, inbound.lane);
  if (packet.moves_bytes()) return frame;
  Random pattern(std::uint64_t{packet.source} << 32 | packet.sequence, "");
  for (std::size_t at = 0; at < frame.payload.size(); at += sizeof(std::uint64_t)) {
    const std::uint64_t bits = pattern.bits();
    std::memcpy(&frame.payload[at], &bits, std::min(sizeof bits, frame.payload.size() - at));
  }
  return frame;
}

Octets octets_for(const InboundFrame& inbound, const Framing& framing, const TransportWire& wire,
                  std::uint16_t identification) {
  if (wire.encode) {
    RoceHeaders headers = roce_headers_of(inbound.packet, framing);
    headers.identification = identification;
    return encode_packet(inbound.packet, headers, wire.udp_port, wire.encode(inbound.packet));
  }
  RdmaFrame frame = frame_for(inbound, framing);
  if (auto* roce = std::get_if<RoceHeaders>(&frame.network)) roce->identification = identification;
  return encode(std::move(frame));
}

std::variant<RdmaFrame, Malformed> decode_packet(const Framing& framing, const Octets& octets) {
  auto decoded = decode(framing.protocol, octets);
  if (const auto* defect = std::get_if<Malformed>(&decoded)) return *defect;
  if (auto* frame = std::get_if<RdmaFrame>(&std::get<WireFrame>(decoded))) return std::move(*frame);
  return Malformed{"it is a flow-control packet, which is the transactor's to send"};
}

std::variant<Packet, Malformed> packet_from(const RdmaFrame& frame, const LinkConfig& link,
                                            HostId hosts, PayloadPool& payloads) {
  if (static_cast<Bytes>(frame.payload.size()) > link.framing.mtu_bytes)
    return Malformed{"its payload is longer than link.mtu"};
  const std::optional<PacketHeaders> headers = headers_of(frame, link.framing, hosts);
  if (!headers || headers->source >= hosts || headers->destination >= hosts) {
    return Malformed{
        "an address is no host's, or its opcode, syndrome or queue pair is none that a host takes"};
  }
  Packet packet;
  static_cast<PacketHeaders&>(packet) = *headers;
  if (const Lane lane = link.qos.lane_of[packet.priority];
      lane == kNoLane || !link.qos.serves(lane))
    return Malformed{"its service level has no lane"};
  const bool is_for_host = traits_of(packet.opcode).is_for_host;
  const Pkey pkey = link.framing.is_infiniband() ? frame.transport.partition_key : kDefaultPkey;
  if (!is_for_host && pkey == kDefaultPkey) return packet;
  packet.payload = payloads.make();
  packet.payload.edit().pkey = pkey;
  packet.payload.edit().is_only_for_pkey = !is_for_host;
  if (!is_for_host) return packet;
  packet.group = kNoSource;
  MessageHeader& header = packet.payload.edit().header;
  header.message_bytes = frame.transport.reth ? frame.transport.reth->length : packet.payload_bytes;
  header.read_packets = std::max<std::int64_t>(1, link.framing.packets_in(header.message_bytes));
  if (const auto& eth = frame.transport.atomic_eth) {
    header.message_bytes = kAtomicBytes;
    header.address = eth->address;
    header.atomic = {atomic_kind(packet), eth->swap_or_add, eth->compare};
    header.moves_bytes = true;
  }
  if (is_atomic_reply(packet)) packet.payload.edit().bytes = data_of(frame);
  return packet;
}

std::string describe_packet(const PacketHeaders& packet) {
  return fmt::format("the {} from {} to {} with PSN {}", noun_for(packet),
                     name_of_end(packet.source), name_of_end(packet.destination), packet.sequence);
}

}  // namespace weft
