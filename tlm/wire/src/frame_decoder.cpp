#include <weft/wire/frame_codec.hpp>

#include "bth_opcodes.hpp"
#include "checksums.hpp"
#include "frame_layout.hpp"

namespace weft {
namespace {

using Decoded = std::variant<WireFrame, Malformed>;

/// Reads a frame's fields in order. The caller must check that enough bytes are left.
class FieldReader {
 public:
  explicit FieldReader(const Octets& octets) : at_(octets.data()), end_(at_ + octets.size()) {}

  /// Reads a big-endian number.
  template <class Number>
  Number take(std::size_t bytes = sizeof(Number)) {
    std::uint64_t number = 0;
    while (bytes-- > 0) number = number << 8 | *at_++;
    return static_cast<Number>(number);
  }
  void skip(std::size_t bytes) { at_ += bytes; }
  void drop_last(std::size_t bytes) { end_ -= bytes; }

  const std::uint8_t* here() const { return at_; }
  std::size_t bytes_left() const { return static_cast<std::size_t>(end_ - at_); }

 private:
  const std::uint8_t* at_;
  const std::uint8_t* end_;
};

std::size_t extension_bytes(const BthOperation& operation) {
  if (operation.has_atomic_eth()) return layout::kAtomicEthBytes;
  return traits_of(operation.opcode).extension_bytes +
         (operation.has_original_word() ? layout::kAtomicAckEthBytes : 0) +
         (operation.has_immediate ? layout::kImmediateBytes : 0);
}

void take_extensions(FieldReader& in, const BthOperation& operation, TransportHeaders& headers) {
  if (operation.has_deth())
    headers.deth = Deth{in.take<std::uint32_t>(), in.take<std::uint32_t>() & 0xFFFFFF};
  if (operation.has_reth())
    headers.reth =
        Reth{in.take<std::uint64_t>(), in.take<std::uint32_t>(), in.take<std::uint32_t>()};
  if (operation.has_aeth()) headers.aeth = Aeth{in.take<std::uint8_t>(), in.take<std::uint32_t>(3)};
  if (operation.has_atomic_eth())
    headers.atomic_eth = AtomicEth{in.take<std::uint64_t>(), in.take<std::uint32_t>(),
                                   in.take<std::uint64_t>(), in.take<std::uint64_t>()};
  if (operation.has_original_word()) headers.original_word = in.take<std::uint64_t>();
  if (operation.has_immediate) headers.immediate = in.take<std::uint32_t>();
  if (operation.opcode == Opcode::kCnp) in.skip(layout::kCnpReservedBytes);
}

/// Decodes from the base transport header on. `packet` is the first byte that the ICRC covers.
Decoded take_transport(FieldReader& in, RdmaFrame frame, Protocol protocol,
                       const std::uint8_t* packet) {
  using namespace layout;
  if (in.bytes_left() < kBthBytes + kIcrcBytes)
    return Malformed{"it is too short for a base transport header and an ICRC"};
  if (in.bytes_left() % kWordBytes != 0) return Malformed{"it is not padded to a whole word"};

  TransportHeaders& headers = frame.transport;
  headers.opcode = in.take<std::uint8_t>();
  const auto flags = in.take<std::uint8_t>();
  headers.partition_key = in.take<std::uint16_t>();
  const auto congestion = in.take<std::uint8_t>();
  headers.fecn = (congestion & kFecnBit) != 0;
  headers.becn = (congestion & kBecnBit) != 0;
  headers.queue_pair = in.take<std::uint32_t>(3);
  headers.wants_ack = (in.take<std::uint8_t>() & kAckRequestBit) != 0;
  headers.sequence = in.take<std::uint32_t>(3);

  if ((flags & 0xF) != 0) return Malformed{"its transport header's version is not 0"};
  const std::optional<BthOperation> operation = operation_of(headers.opcode, protocol);
  if (!operation) return Malformed{"its opcode is unknown"};
  const std::size_t pad_bytes = flags >> 4 & 0b11;
  if (in.bytes_left() < extension_bytes(*operation) + pad_bytes + kIcrcBytes)
    return Malformed{"it is too short for its opcode's headers and its padding"};
  take_extensions(in, *operation, headers);

  const std::size_t padded_bytes = in.bytes_left() - kIcrcBytes;
  if (padded_bytes > 0 && (!carries_data(operation->opcode) || operation->is_atomic))
    return Malformed{"it has a payload, and its opcode takes none"};
  frame.payload.assign(in.here(), in.here() + (padded_bytes - pad_bytes));
  in.skip(padded_bytes);
  const std::uint32_t icrc =
      invariant_crc(protocol, packet, static_cast<std::size_t>(in.here() - packet));
  frame.has_bad_icrc = __builtin_bswap32(in.take<std::uint32_t>()) != icrc;
  return WireFrame{std::move(frame)};
}

/// Decodes from the IP header on. Only a frame of the minimum size may have padding.
Decoded take_roce(FieldReader& in, RoceHeaders headers, bool may_be_padded) {
  using namespace layout;
  const std::uint8_t* ip = in.here();
  const std::size_t room_bytes = in.bytes_left();
  if (in.take<std::uint8_t>() != kIpVersionAndLength)
    return Malformed{"its IP header is not of version 4, or has options"};
  if (ip_checksum(ip) != 0) return Malformed{"its IP checksum is wrong"};
  const auto traffic_class = in.take<std::uint8_t>();
  headers.dscp = traffic_class >> 2;
  headers.ecn = traffic_class & kEcnBits;
  const std::size_t ip_bytes = in.take<std::uint16_t>();
  if (ip_bytes < kIpBytes + kUdpBytes || ip_bytes > room_bytes ||
      (ip_bytes < room_bytes && !may_be_padded))
    return Malformed{"its IP length is not the frame's"};
  in.drop_last(room_bytes - ip_bytes);
  headers.identification = in.take<std::uint16_t>();
  if ((in.take<std::uint16_t>() & kFragmentBits) != 0) return Malformed{"it is an IP fragment"};
  headers.time_to_live = in.take<std::uint8_t>();
  if (in.take<std::uint8_t>() != kUdpProtocol) return Malformed{"it is not UDP"};
  in.skip(2);
  headers.source_ip = in.take<std::uint32_t>();
  headers.destination_ip = in.take<std::uint32_t>();

  headers.source_port = in.take<std::uint16_t>();
  if (in.take<std::uint16_t>() != kRocePort) return Malformed{"its UDP port is not 4791"};
  if (in.take<std::uint16_t>() != ip_bytes - kIpBytes)
    return Malformed{"its UDP length disagrees with its IP length"};
  in.skip(2);  // a receiver ignores the checksum, since the ICRC covers the same bytes
  return take_transport(in, {headers}, Protocol::kRoce, ip);
}

/// Decodes from the MAC control opcode on.
Decoded take_pause(FieldReader& in, const RoceHeaders& headers) {
  if (headers.vlan || headers.destination_mac != layout::kMacControlAddress)
    return Malformed{"it is a MAC control frame with a tag, or not to 01:80:C2:00:00:01"};
  if (in.take<std::uint16_t>() != layout::kPfcOpcode)
    return Malformed{"it is a MAC control frame other than PFC"};
  MacControlFrame frame{headers.source_mac};
  in.skip(1);
  frame.pause.enabled = in.take<std::uint8_t>();
  for (std::uint16_t& quanta : frame.pause.quanta) quanta = in.take<std::uint16_t>();
  return WireFrame{frame};
}

/// A frame of the minimum size is long enough for all headers up to UDP, and for PFC's pause times.
/// One length check therefore covers them.
Decoded decode_ethernet(const Octets& octets) {
  using namespace layout;
  if (octets.size() < kMinEthernetBytes) return Malformed{"it is a runt"};
  FieldReader in(octets);
  RoceHeaders headers;
  headers.destination_mac = in.take<MacAddress>(6);
  headers.source_mac = in.take<MacAddress>(6);
  auto type = in.take<std::uint16_t>();
  if (type == kVlanType) {
    const auto tag = in.take<std::uint16_t>();
    headers.vlan =
        VlanTag{static_cast<std::uint8_t>(tag >> 13), static_cast<std::uint16_t>(tag & 0xFFF)};
    type = in.take<std::uint16_t>();
  }
  if (type == kMacControlType) return take_pause(in, headers);
  if (type != kIpv4Type) return Malformed{"its EtherType is neither IPv4 nor MAC control"};
  // A bridge may have added the VLAN tag after the frame was padded.
  return take_roce(in, headers,
                   octets.size() <= kMinEthernetBytes + (headers.vlan ? kVlanTagBytes : 0));
}

Decoded take_flow_control(FieldReader& in) {
  const auto sent = in.take<std::uint16_t>();
  const auto limit = in.take<std::uint16_t>();
  // The operand is 0 in a normal flow-control packet, and 1 while a link is initialising.
  if (sent >> 12 > 1) return Malformed{"it is a link packet other than flow control"};
  const CreditUpdate update{static_cast<Lane>(limit >> 12),
                            static_cast<std::uint16_t>(sent & layout::kCreditCountBits),
                            static_cast<std::uint16_t>(limit & layout::kCreditCountBits)};
  if (update.lane == kNoLane) return Malformed{"it gives credits for the management lane"};
  return WireFrame{update};
}

/// Decodes from the global route header on.
Decoded take_global(FieldReader& in, RdmaFrame frame, const std::uint8_t* packet) {
  using namespace layout;
  if (in.bytes_left() < kGrhBytes) return Malformed{"it is too short for a global route header"};
  GlobalRouteHeader& header = frame.global.emplace();
  const auto first_word = in.take<std::uint32_t>();
  header.traffic_class = static_cast<std::uint8_t>(first_word >> 20);
  header.flow_label = first_word & kGrhFlowLabelBits;
  const std::size_t later_bytes = in.take<std::uint16_t>();
  const auto next_header = in.take<std::uint8_t>();
  header.hop_limit = in.take<std::uint8_t>();
  for (Gid* gid : {&header.source, &header.destination})
    *gid = Gid{in.take<std::uint64_t>(), in.take<std::uint64_t>()};
  if (first_word >> 28 != kGrhVersion) return Malformed{"its GRH's version is not 6"};
  if (next_header != kGrhBthFollows) return Malformed{"its GRH names no base transport header"};
  if (later_bytes != in.bytes_left()) return Malformed{"its GRH's length is not the packet's"};
  return take_transport(in, std::move(frame), Protocol::kInfiniband, packet);
}

Decoded decode_infiniband(const Octets& octets) {
  using namespace layout;
  FieldReader in(octets);
  if (octets.size() == kFlowControlBytes) return take_flow_control(in);
  if (octets.size() < kLrhBytes) return Malformed{"it is a runt"};
  const auto lane_and_version = in.take<std::uint8_t>();
  const auto level_and_next = in.take<std::uint8_t>();
  LocalRouteHeader header;
  header.lane = lane_and_version >> 4;
  header.service_level = level_and_next >> 4;
  header.destination_lid = in.take<std::uint16_t>();
  const std::size_t words = in.take<std::uint16_t>() & kLrhLengthBits;
  header.source_lid = in.take<std::uint16_t>();
  if ((lane_and_version & 0xF) != 0) return Malformed{"its link version is not 0"};
  if (header.lane == kNoLane) return Malformed{"it is on the management lane"};
  const int next_header = level_and_next & kLrhNextHeaderBits;
  if (next_header < kBthFollows) return Malformed{"it is a raw packet"};
  if (words * kWordBytes != octets.size()) return Malformed{"its LRH's length is not the packet's"};
  if (next_header == kGrhFollows) return take_global(in, {header}, octets.data());
  return take_transport(in, {header}, Protocol::kInfiniband, octets.data());
}

}  // namespace

std::variant<WireFrame, Malformed> decode(Protocol protocol, const Octets& octets) {
  return protocol == Protocol::kRoce ? decode_ethernet(octets) : decode_infiniband(octets);
}

}  // namespace weft
