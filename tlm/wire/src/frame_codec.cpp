#include <weft/wire/detail/frame_codec.hpp>

namespace weft {
namespace {

constexpr std::uint64_t kLocalMac = 0x02'00'00'00'00'00;
constexpr std::uint64_t kPauseMac = 0x01'80'C2'00'00'01;
constexpr std::uint16_t kRocePort = 4791;
constexpr std::size_t kMinEthernetBytes = 60;
constexpr std::size_t kPaddedFlowControlBytes = 48;
/// Queue pairs 0 and 1 are those of management.
constexpr std::uint32_t kFirstQueuePair = 2;

/// Hosts count up from 10.0.0.1 and from LID 1. A reduction engine has the last of each.
std::uint32_t address_of(HostId host) {
  return host == kReductionEngine ? 0x0A'FF'FF'FE : 0x0A'00'00'01 + host;
}
std::uint32_t lid_of(HostId host) { return host == kReductionEngine ? 0xBFFF : host + 1; }

std::uint8_t opcode_of(const Packet& packet, ServiceType transport, bool is_roce) {
  const auto by_place = [&](int first, int only) {
    if (packet.starts_message) return packet.ends_message ? only : first;
    return packet.ends_message ? first + 2 : first + 1;
  };
  const int service = transport == ServiceType::kUnreliable ? 0x20 : 0;
  switch (packet.opcode) {
    case Opcode::kSend:
      return static_cast<std::uint8_t>(service | by_place(0x00, 0x04));
    case Opcode::kWriteFirst:
    case Opcode::kWrite:
      return static_cast<std::uint8_t>(service | by_place(0x06, 0x0A));
    case Opcode::kDatagram:
      return 0x64;
    case Opcode::kReadRequest:
      return 0x0C;
    case Opcode::kReadResponse:
      return 0x0E;
    case Opcode::kReadResponseEdge:
      return static_cast<std::uint8_t>(by_place(0x0D, 0x10));
    case Opcode::kCnp:
      return is_roce ? 0x81 : 0x80;
    default:
      return 0x11;
  }
}

void put_extension(Octets& octets, const Packet& packet, const PayloadBlock* payload) {
  const MessageHeader header = payload != nullptr ? payload->header : MessageHeader{};
  const Bytes length = payload != nullptr    ? header.message_bytes - header.offset
                       : packet.ends_message ? packet.payload_bytes
                                             : 0;
  switch (packet.opcode) {
    case Opcode::kWriteFirst:
    case Opcode::kReadRequest:  // RETH: address, key, length
      octets.put(8, header.address + header.offset).put(4, 0).put(4, length);
      break;
    case Opcode::kDatagram:  // DETH: key, source queue pair
      octets.put(4, 0).put(4, kFirstQueuePair);
      break;
    case Opcode::kReadResponseEdge:
    case Opcode::kAck:  // AETH: syndrome, message count
      octets.put(1, 0x1F).put(3, 0);
      break;
    case Opcode::kNak:
      octets.put(1, packet.is_access_error ? 0x62 : 0x60).put(3, 0);
      break;
    case Opcode::kRnrNak:
      octets.put(1, 0x21).put(3, 0);
      break;
    case Opcode::kCnp:
      octets.put(8, 0).put(8, 0);
      break;
    default:
      break;
  }
}

Octets ip_header(const Packet& packet, std::size_t udp_bytes) {
  const int ecn = packet.congestion_marked ? 0b11 : carries_data(packet.opcode) ? 0b10 : 0;
  Octets header;
  header.put(1, 0x45)
      .put(1, (packet.priority + packet.lane_step) << 5 | ecn)
      .put(2, 20 + udp_bytes);
  header.put(2, 0).put(2, 0x4000).put(1, 64).put(1, 17).put(2, 0);  // unfragmented UDP
  header.put(4, address_of(packet.source)).put(4, address_of(packet.destination));
  std::uint32_t sum = 0;
  for (std::size_t i = 0; i < header.size(); i += 2) sum += header[i] << 8 | header[i + 1];
  const std::uint32_t checksum = 0xFFFF - ((sum - 1) % 0xFFFF + 1);
  header[10] = static_cast<std::uint8_t>(checksum >> 8);
  header[11] = static_cast<std::uint8_t>(checksum);
  return header;
}

}  // namespace

Octets& Octets::put(int bytes, std::uint64_t number) {
  while (bytes-- > 0) push_back(static_cast<std::uint8_t>(number >> 8 * bytes));
  return *this;
}

Octets& Octets::put(const std::vector<std::uint8_t>& more) {
  insert(end(), more.begin(), more.end());
  return *this;
}

Octets transport_octets(const Packet& packet, const PayloadBlock* payload, ServiceType transport,
                        bool is_roce) {
  const int padding = -packet.payload_bytes & 3;
  const int fecn = packet.congestion_marked && !is_roce ? 0x80 : 0;
  const int becn = packet.opcode == Opcode::kCnp ? 0x40 : 0;
  Octets octets;
  octets.put(1, opcode_of(packet, transport, is_roce)).put(1, padding << 4).put(2, 0xFFFF);
  octets.put(1, fecn | becn).put(3, packet.queue_pair + kFirstQueuePair);
  octets.put(1, packet.wants_ack ? 0x80 : 0).put(3, packet.sequence);
  put_extension(octets, packet, payload);
  const std::size_t end = octets.size() + packet.payload_bytes + padding + 4;
  if (payload != nullptr && payload->bytes.size() == packet.payload_bytes)
    octets.put(payload->bytes);
  octets.resize(end);
  return octets;
}

Octets roce_frame(const Packet& packet, const Octets& transport, std::uint32_t from,
                  std::uint32_t to) {
  const std::size_t udp_bytes = 8 + transport.size();
  Octets frame;
  frame.put(6, kLocalMac + to)
      .put(6, kLocalMac + from)
      .put(2, 0x0800)
      .put(ip_header(packet, udp_bytes));
  frame.put(2, packet.entropy).put(2, kRocePort).put(2, udp_bytes).put(2, 0).put(transport);
  return frame;
}

Octets pause_frame(const PauseFrame& pause, std::uint32_t from) {
  Octets frame;
  frame.put(6, kPauseMac)
      .put(6, kLocalMac + from)
      .put(2, 0x8808)
      .put(2, 0x0101)
      .put(2, pause.enabled);
  for (const std::uint16_t quanta : pause.quanta) frame.put(2, quanta);
  frame.resize(kMinEthernetBytes);
  return frame;
}

Octets infiniband_packet(const Packet& packet, const Octets& transport, Lane lane) {
  constexpr int kTransportFollows = 0b10;
  Octets octets;
  octets.put(1, lane << 4)
      .put(1, packet.priority << 4 | kTransportFollows)
      .put(2, lid_of(packet.destination));
  octets.put(2, (8 + transport.size()) / 4).put(2, lid_of(packet.source)).put(transport).put(2, 0);
  return octets;
}

Octets flow_control_packet(const CreditUpdate& update) {
  Octets octets;
  octets.put(2, update.blocks_sent).put(2, update.lane << 12 | update.credit_limit).put(2, 0);
  // Wireshark first reads it as a data packet, and calls it malformed if those headers run out.
  octets.resize(kPaddedFlowControlBytes, 0xFF);
  return octets;
}

}  // namespace weft
