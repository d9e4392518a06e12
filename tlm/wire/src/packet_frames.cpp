#include <weft/wire/frame_codec.hpp>
#include <weft/wire/packet_frames.hpp>
#include <weft/wire/rdma_fields.hpp>

#include "bth_opcodes.hpp"

namespace weft {
namespace {

constexpr MacAddress kFirstMac = 0x02'00'00'00'00'00;  // locally administered
constexpr std::uint32_t kFirstIp = 0x0A'00'00'01;
constexpr std::uint32_t kEngineIp = 0x0A'FF'FF'FE;
constexpr std::uint16_t kFirstLid = 1;
constexpr std::uint16_t kEngineLid = 0xBFFF;
constexpr std::uint64_t kDefaultSubnetPrefix = 0xFE80'0000'0000'0000;
constexpr std::uint64_t kLocallyAdministeredId = 0x0200'0000'0000'0000;
constexpr std::uint32_t kQueuePairBits = 0xFFFFFF;
// The addresses of multicast group 0.
constexpr std::uint16_t kFirstGroupLid = 0xC000;
constexpr std::uint32_t kFirstGroupIp = 0xEF'01'00'00;  // administratively scoped
// the MAC address that this IP address maps to
constexpr MacAddress kFirstGroupMac = 0x01'00'5E'01'00'00;
constexpr std::uint64_t kGroupPrefix = 0xFF12'0000'0000'0000;  // transient, and link-local
/// Each queue pair's address region is large enough for every PSN at the largest MTU.
constexpr int kRegionBits = 40;

constexpr std::uint8_t kEcnCapable = 0b10;
/// A priority is the top three bits of a DSCP.
constexpr int kDscpShift = 3;

// An AETH's syndrome has a kind, and five bits of detail whose meaning depends on the kind.
constexpr std::uint8_t kSyndromeDetail = 0x1F;
constexpr std::uint8_t kAckKind = 0x00;
constexpr std::uint8_t kRnrNakKind = 0x20;
constexpr std::uint8_t kNakKind = 0x60;
constexpr std::uint8_t kNoCreditCount = 0x1F;
constexpr std::uint8_t kSequenceError = 0;
constexpr std::uint8_t kRemoteAccessError = 2;
constexpr std::uint8_t kRemoteOperationalError = 3;  // RC's last code

std::uint8_t bth_opcode_of(const PacketHeaders& packet, Protocol protocol) {
  using namespace bth;
  const auto request = [&](int opcode) {
    return static_cast<std::uint8_t>(opcode + (is_unreliable(packet) ? kUc : 0));
  };
  switch (packet.opcode) {
    case Opcode::kSend:
      if (packet.starts_message) return request(packet.ends_message ? kSendOnly : kSendFirst);
      return request(packet.ends_message ? kSendLast : kSendMiddle);
    case Opcode::kWriteFirst:
      return request(packet.ends_message ? kWriteOnly : kWriteFirst);
    case Opcode::kWrite:
      return request(packet.ends_message ? kWriteLast : kWriteMiddle);
    case Opcode::kDatagram:
      return kDatagram;
    case Opcode::kReadRequest:
      if (atomic_kind(packet) == AtomicKind::kNone) return kReadRequest;
      return atomic_kind(packet) == AtomicKind::kFetchAdd ? kFetchAdd : kCompareSwap;
    case Opcode::kReadResponse:
      return kReadResponseMiddle;
    case Opcode::kReadResponseEdge:
      if (is_atomic_reply(packet)) return kAtomicAcknowledge;
      if (!packet.starts_message) return kReadResponseLast;
      return packet.ends_message ? kReadResponseOnly : kReadResponseFirst;
    case Opcode::kCnp:
      return cnp(protocol);
    default:
      return kAcknowledge;
  }
}

std::uint8_t syndrome_of(const PacketHeaders& packet) {
  if (packet.opcode == Opcode::kRnrNak) return kRnrNakKind | packet.transport_bits;
  if (packet.opcode != Opcode::kNak) return kAckKind | kNoCreditCount;
  return kNakKind | (packet.is_access_error ? kRemoteAccessError : kSequenceError);
}

std::uint32_t on_wire(QueuePairNumber number) {
  return (number + kFirstQueuePair) & kQueuePairBits;
}

/// A message that moves no real data has no address in the model. Its address is derived from its
/// PSN, within a separate region for each queue pair, so that no two messages overlap.
std::uint64_t address_of(const Packet& packet, Bytes mtu_bytes) {
  const MessageHeader* header = packet.payload ? &packet.payload->header : nullptr;
  if (header != nullptr && (header->moves_bytes || header->address != 0))
    return header->address + static_cast<std::uint64_t>(header->offset);
  return (std::uint64_t{on_wire(packet.queue_pair)} << kRegionBits) +
         packet.sequence * static_cast<std::uint64_t>(count_of(mtu_bytes));
}

TransportHeaders transport_headers_of(const Packet& packet, const Framing& framing) {
  TransportHeaders headers;
  headers.opcode = bth_opcode_of(packet, framing.protocol);
  headers.partition_key = packet.pkey();
  headers.fecn = packet.congestion_marked && framing.is_infiniband();
  headers.becn = packet.opcode == Opcode::kCnp || packet.echoes_mark;
  headers.queue_pair =
      is_multicast(packet.destination) ? kQueuePairBits : on_wire(packet.queue_pair);
  headers.wants_ack = packet.wants_ack;
  headers.sequence = packet.sequence;
  const BthOperation operation = operation_of(headers.opcode, framing.protocol).value();
  if (operation.has_reth())
    headers.reth = Reth{address_of(packet, framing.mtu_bytes), remote_key_of(packet.destination),
                        packet.transport_word};
  if (operation.has_atomic_eth()) {
    const Atomic atomic = packet.payload ? packet.payload->header.atomic : Atomic{};
    headers.atomic_eth =
        AtomicEth{address_of(packet, framing.mtu_bytes), remote_key_of(packet.destination),
                  atomic.operand, atomic.compare};
  }
  if (operation.has_original_word()) {
    const bool has_word = packet.payload && packet.payload->bytes.size() == sizeof(std::uint64_t);
    headers.original_word = has_word ? word_at(packet.payload->bytes.data()) : 0;
  }
  if (operation.has_aeth()) headers.aeth = Aeth{syndrome_of(packet), message_number(packet)};
  if (operation.has_deth()) headers.deth = Deth{kQueueKey, on_wire(packet.transport_word)};
  return headers;
}

bool find_group(PacketHeaders& packet, HostId number) {
  packet.destination = kFirstMulticastGroup + number;
  return number < kMaxMulticastGroups;
}

/// These two fill in a packet's source, destination, priority and congestion mark. They return
/// false if an address is unknown.
bool read_network(PacketHeaders& packet, const RoceHeaders& headers, const Framing& framing,
                  HostId hosts) {
  const auto find = [&](HostId& host, std::uint32_t ip) {
    host = ip == kEngineIp ? kReductionEngine : ip - kFirstIp;
    return ip == kEngineIp || host < hosts;
  };
  packet.priority = framing.vlan && headers.vlan
                        ? headers.vlan->priority
                        : static_cast<Priority>(headers.dscp >> kDscpShift);
  packet.congestion_marked = headers.ecn == RoceHeaders::kCongestionExperienced;
  packet.entropy = headers.source_port;
  return find(packet.source, headers.source_ip) &&
         (find(packet.destination, headers.destination_ip) ||
          find_group(packet, headers.destination_ip - kFirstGroupIp));
}

bool read_network(PacketHeaders& packet, const LocalRouteHeader& header, bool fecn, HostId hosts) {
  const auto find = [&](HostId& host, std::uint16_t lid) {
    host = lid == kEngineLid ? kReductionEngine : HostId{lid} - kFirstLid;
    return lid == kEngineLid || host < hosts;
  };
  packet.priority = header.service_level;
  packet.congestion_marked = fecn;
  return find(packet.source, header.source_lid) &&
         (find(packet.destination, header.destination_lid) ||
          find_group(packet, HostId{header.destination_lid} - kFirstGroupLid));
}

/// Returns false for a reserved syndrome. Every NAK that ends a connection is treated as an access
/// error.
bool read_answer(PacketHeaders& packet, const Aeth& aeth, bool becn) {
  const int kind = aeth.syndrome & ~kSyndromeDetail;
  const int detail = aeth.syndrome & kSyndromeDetail;
  set_answer(packet, packet.sequence, aeth.message_number);
  packet.echoes_mark = becn;
  if (kind == kRnrNakKind) {
    packet.opcode = Opcode::kRnrNak;
    packet.transport_bits = aeth.syndrome & kSyndromeDetail;
  } else if (kind == kNakKind && detail <= kRemoteOperationalError) {
    packet.opcode = Opcode::kNak;
    packet.is_access_error = detail != kSequenceError;
  }
  return kind == kAckKind || packet.opcode != Opcode::kAck;
}

bool read_transport(PacketHeaders& packet, const TransportHeaders& headers, Protocol protocol) {
  const std::optional<BthOperation> operation = operation_of(headers.opcode, protocol);
  if (!operation || headers.queue_pair < kFirstQueuePair) return false;
  packet.opcode = operation->opcode;
  packet.starts_message = operation->starts_message;
  packet.ends_message = operation->ends_message;
  packet.queue_pair = headers.queue_pair - kFirstQueuePair;
  if (is_multicast(packet.destination)) {
    if (packet.opcode != Opcode::kDatagram || headers.queue_pair != kQueuePairBits) return false;
    packet.queue_pair = kMulticastQueuePair;
  }
  packet.wants_ack = headers.wants_ack;
  packet.sequence = headers.sequence;
  if (bth::is_uc(headers.opcode)) set_unreliable(packet);
  if (packet.opcode == Opcode::kAck)
    return headers.aeth && read_answer(packet, *headers.aeth, headers.becn);
  if (operation->has_atomic_eth())
    set_atomic_kind(packet, headers.opcode == bth::kFetchAdd ? AtomicKind::kFetchAdd
                                                             : AtomicKind::kCompareSwap);
  if (operation->has_original_word()) set_atomic_reply(packet);
  if (headers.reth) packet.transport_word = headers.reth->length;
  if (headers.aeth) packet.transport_word = headers.aeth->message_number;
  if (headers.deth) packet.transport_word = headers.deth->source_queue_pair - kFirstQueuePair;
  return true;
}

}  // namespace

MacAddress mac_of(std::uint32_t node) {
  return is_multicast(node) ? kFirstGroupMac + (node - kFirstMulticastGroup) : kFirstMac + node;
}

std::uint32_t ip_of(HostId host) {
  if (is_multicast(host)) return kFirstGroupIp + (host - kFirstMulticastGroup);
  return host == kReductionEngine ? kEngineIp : kFirstIp + host;
}

std::uint16_t lid_of(HostId host) {
  if (is_multicast(host))
    return static_cast<std::uint16_t>(kFirstGroupLid + (host - kFirstMulticastGroup));
  return host == kReductionEngine ? kEngineLid : static_cast<std::uint16_t>(kFirstLid + host);
}

Gid gid_of(HostId host) {
  if (is_multicast(host)) return {kGroupPrefix, lid_of(host)};
  return {kDefaultSubnetPrefix, kLocallyAdministeredId | lid_of(host)};
}

/// The low byte of a key is for its owner to choose, and is 0 here.
std::uint32_t remote_key_of(HostId host) { return ip_of(host) << 8; }

RoceHeaders roce_headers_of(const PacketHeaders& packet, const Framing& framing) {
  const auto priority = static_cast<std::uint8_t>(packet.priority + packet.lane_step);
  RoceHeaders headers;
  headers.destination_mac = mac_of(packet.destination);
  headers.source_mac = mac_of(packet.source);
  if (framing.vlan) headers.vlan = VlanTag{priority, *framing.vlan};
  headers.dscp = static_cast<std::uint8_t>(priority << kDscpShift);
  if (carries_data(packet.opcode)) headers.ecn = kEcnCapable;
  if (packet.congestion_marked) headers.ecn = RoceHeaders::kCongestionExperienced;
  headers.source_ip = ip_of(packet.source);
  headers.destination_ip = ip_of(packet.destination);
  headers.source_port = packet.entropy;
  return headers;
}

RdmaFrame frame_of(const Packet& packet, const Framing& framing, Lane lane) {
  RdmaFrame frame;
  if (framing.is_infiniband()) {
    frame.network =
        LocalRouteHeader{lane, packet.priority, lid_of(packet.destination), lid_of(packet.source)};
    if (framing.has_global_header(packet)) {
      GlobalRouteHeader& global = frame.global.emplace();
      global.source = gid_of(packet.source);
      global.destination = gid_of(packet.destination);
    }
  } else {
    frame.network = roce_headers_of(packet, framing);
  }
  frame.transport = transport_headers_of(packet, framing);
  frame.has_bad_icrc = packet.has_bad_icrc;
  if (frame.transport.original_word) return frame;
  if (packet.moves_bytes()) frame.payload = packet.payload->bytes;
  frame.payload.resize(packet.payload_bytes);
  return frame;
}

Octets data_of(const RdmaFrame& frame) {
  const auto& word = frame.transport.original_word;
  return word ? bytes_of_word(*word) : frame.payload;
}

Octets encode_packet(const PacketHeaders& packet, const RoceHeaders& headers,
                     std::uint16_t udp_port, const Octets& datagram) {
  const std::size_t kept_bytes =
      packet.is_trimmed
          ? std::max<std::size_t>(packet.frame_bytes, count_of(kMinEthernetFrameBytes)) -
                link_crc_bytes(Protocol::kRoce)
          : SIZE_MAX;
  return encode_udp(headers, udp_port, datagram, kept_bytes);
}

std::optional<PacketHeaders> headers_of(const RdmaFrame& frame, const Framing& framing,
                                        HostId hosts) {
  PacketHeaders packet;
  const auto* roce = std::get_if<RoceHeaders>(&frame.network);
  const bool has_ends = roce != nullptr
                            ? read_network(packet, *roce, framing, hosts)
                            : read_network(packet, std::get<LocalRouteHeader>(frame.network),
                                           frame.transport.fecn, hosts);
  const Bytes payload_bytes =
      frame.transport.original_word ? kAtomicBytes : static_cast<Bytes>(frame.payload.size());
  if (!has_ends || payload_bytes > framing.mtu_bytes ||
      !read_transport(packet, frame.transport, framing.protocol))
    return std::nullopt;
  packet.payload_bytes = static_cast<std::uint16_t>(payload_bytes);
  packet.frame_bytes = static_cast<std::uint16_t>(
      frame.transport.atomic_eth ? framing.atomic_request_bytes()
                                 : framing.frame_bytes(packet.opcode, payload_bytes));
  if (frame.global) framing.add_global_header(packet);
  packet.has_bad_icrc = frame.has_bad_icrc;
  return packet;
}

}  // namespace weft
