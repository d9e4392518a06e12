#include <algorithm>

#include <weft/wire/frame_codec.hpp>

#include "bth_opcodes.hpp"
#include "checksums.hpp"
#include "frame_layout.hpp"

namespace weft {
namespace {

/// Fills a frame of a known size, which starts as zeros.
class FieldWriter {
 public:
  /// Reserves room for a link CRC, so that appending the CRC does not reallocate.
  explicit FieldWriter(std::size_t bytes) {
    octets_.reserve(bytes + link_crc_bytes(Protocol::kRoce));
    octets_.resize(bytes);
  }

  /// Writes the low bytes of a number, big-endian.
  FieldWriter& put(int bytes, std::uint64_t number) {
    while (bytes-- > 0) octets_[at_++] = static_cast<std::uint8_t>(number >> 8 * bytes);
    return *this;
  }
  void put(const Octets& more) {
    std::copy(more.begin(), more.end(), here());
    skip(more.size());
  }
  void skip(std::size_t bytes) { at_ += bytes; }

  std::uint8_t* here() { return octets_.data() + at_; }
  Octets finish() { return std::move(octets_); }

 private:
  Octets octets_;
  std::size_t at_ = 0;
};

std::size_t padding_bytes(const RdmaFrame& frame) {
  return -frame.payload.size() % layout::kWordBytes;
}

std::size_t reserved_bytes(const RdmaFrame& frame, Protocol protocol) {
  return frame.transport.opcode == bth::cnp(protocol) ? layout::kCnpReservedBytes : 0;
}

/// The size from the base transport header to the end of the ICRC.
std::size_t transport_bytes(const RdmaFrame& frame, Protocol protocol) {
  using namespace layout;
  const TransportHeaders& headers = frame.transport;
  return kBthBytes + (headers.deth ? kDethBytes : 0) + (headers.reth ? kRethBytes : 0) +
         (headers.aeth ? kAethBytes : 0) + (headers.immediate ? kImmediateBytes : 0) +
         (headers.atomic_eth ? kAtomicEthBytes : 0) +
         (headers.original_word ? kAtomicAckEthBytes : 0) + reserved_bytes(frame, protocol) +
         frame.payload.size() + padding_bytes(frame) + kIcrcBytes;
}

/// `packet` is the first byte that the ICRC covers.
void put_transport(FieldWriter& out, const RdmaFrame& frame, Protocol protocol,
                   const std::uint8_t* packet) {
  using namespace layout;
  const TransportHeaders& headers = frame.transport;
  out.put(1, headers.opcode).put(1, padding_bytes(frame) << 4).put(2, headers.partition_key);
  out.put(1, (headers.fecn ? kFecnBit : 0) | (headers.becn ? kBecnBit : 0));
  out.put(3, headers.queue_pair);
  out.put(1, headers.wants_ack ? kAckRequestBit : 0).put(3, headers.sequence);
  if (const auto& deth = headers.deth)
    out.put(4, deth->key).put(1, 0).put(3, deth->source_queue_pair);
  if (const auto& reth = headers.reth)
    out.put(8, reth->address).put(4, reth->key).put(4, reth->length);
  if (const auto& aeth = headers.aeth) out.put(1, aeth->syndrome).put(3, aeth->message_number);
  if (const auto& eth = headers.atomic_eth)
    out.put(8, eth->address).put(4, eth->key).put(8, eth->swap_or_add).put(8, eth->compare);
  if (headers.original_word) out.put(8, *headers.original_word);
  if (headers.immediate) out.put(4, *headers.immediate);
  out.skip(reserved_bytes(frame, protocol));
  out.put(frame.payload);
  out.skip(padding_bytes(frame));
  const std::uint32_t icrc =
      invariant_crc(protocol, packet, static_cast<std::size_t>(out.here() - packet));
  out.put(4, __builtin_bswap32(frame.has_bad_icrc ? ~icrc : icrc));
}

std::size_t bytes_before_udp(const RoceHeaders& headers) {
  using namespace layout;
  return kEthernetHeaderBytes + (headers.vlan ? kVlanTagBytes : 0) + kIpBytes;
}

/// Returns where the IP header starts.
const std::uint8_t* put_ethernet_and_ip(FieldWriter& out, const RoceHeaders& headers,
                                        std::size_t udp_bytes) {
  using namespace layout;
  out.put(6, headers.destination_mac).put(6, headers.source_mac);
  if (const auto& tag = headers.vlan)
    out.put(2, kVlanType).put(2, tag->priority << 13 | (tag->id & 0xFFF));
  out.put(2, kIpv4Type);

  std::uint8_t* ip = out.here();
  out.put(1, kIpVersionAndLength).put(1, headers.dscp << 2 | (headers.ecn & kEcnBits));
  out.put(2, kIpBytes + udp_bytes).put(2, headers.identification).put(2, kDoNotFragment);
  out.put(1, headers.time_to_live).put(1, kUdpProtocol).put(2, 0);
  out.put(4, headers.source_ip).put(4, headers.destination_ip);
  const std::uint16_t checksum = ip_checksum(ip);
  ip[kIpChecksumAt] = static_cast<std::uint8_t>(checksum >> 8);
  ip[kIpChecksumAt + 1] = static_cast<std::uint8_t>(checksum);
  return ip;
}

Octets octets_of(const RdmaFrame& frame, const RoceHeaders& headers) {
  using namespace layout;
  const std::size_t udp_bytes = kUdpBytes + transport_bytes(frame, Protocol::kRoce);
  FieldWriter out(std::max(kMinEthernetBytes, bytes_before_udp(headers) + udp_bytes));
  const std::uint8_t* ip = put_ethernet_and_ip(out, headers, udp_bytes);
  out.put(2, headers.source_port).put(2, kRocePort).put(2, udp_bytes).put(2, 0);
  put_transport(out, frame, Protocol::kRoce, ip);
  return out.finish();
}

void put_global(FieldWriter& out, const GlobalRouteHeader& header, std::size_t later_bytes) {
  using namespace layout;
  out.put(4, kGrhVersion << 28 | std::uint32_t{header.traffic_class} << 20 |
                 (header.flow_label & kGrhFlowLabelBits));
  out.put(2, later_bytes).put(1, kGrhBthFollows).put(1, header.hop_limit);
  for (const Gid& gid : {header.source, header.destination})
    out.put(8, gid.subnet_prefix).put(8, gid.interface_id);
}

Octets octets_of(const RdmaFrame& frame, const LocalRouteHeader& header) {
  using namespace layout;
  const std::size_t later_bytes = transport_bytes(frame, Protocol::kInfiniband);
  const std::size_t bytes = kLrhBytes + (frame.global ? kGrhBytes : 0) + later_bytes;
  FieldWriter out(bytes);
  const std::uint8_t* packet = out.here();
  out.put(1, header.lane << 4)
      .put(1, header.service_level << 4 | (frame.global ? kGrhFollows : kBthFollows));
  out.put(2, header.destination_lid).put(2, bytes / kWordBytes).put(2, header.source_lid);
  if (frame.global) put_global(out, *frame.global, later_bytes);
  put_transport(out, frame, Protocol::kInfiniband, packet);
  return out.finish();
}

Octets octets_of(const RdmaFrame& frame) {
  return std::visit([&](const auto& network) { return octets_of(frame, network); }, frame.network);
}

Octets octets_of(const MacControlFrame& frame) {
  using namespace layout;
  FieldWriter out(kMinEthernetBytes);
  out.put(6, kMacControlAddress).put(6, frame.source_mac).put(2, kMacControlType);
  out.put(2, kPfcOpcode).put(1, 0).put(1, frame.pause.enabled);
  for (const std::uint16_t quanta : frame.pause.quanta) out.put(2, quanta);
  return out.finish();
}

Octets octets_of(const CreditUpdate& update) {
  using namespace layout;
  FieldWriter out(kFlowControlBytes);
  out.put(2, update.blocks_sent & kCreditCountBits);
  out.put(2, update.lane << 12 | (update.credit_limit & kCreditCountBits));
  return out.finish();
}

}  // namespace

Octets encode_udp(const RoceHeaders& headers, std::uint16_t port, const Octets& datagram,
                  std::size_t kept_bytes) {
  using namespace layout;
  const std::size_t udp_bytes = kUdpBytes + datagram.size();
  FieldWriter out(bytes_before_udp(headers) + udp_bytes);
  put_ethernet_and_ip(out, headers, std::min(udp_bytes, kept_bytes - bytes_before_udp(headers)));
  out.put(2, headers.source_port).put(2, port).put(2, udp_bytes).put(2, 0).put(datagram);
  Octets octets = out.finish();
  octets.resize(std::max(kMinEthernetBytes, std::min(octets.size(), kept_bytes)));
  return octets;
}

Octets encode(const WireFrame& frame) {
  return std::visit([](const auto& kind) { return octets_of(kind); }, frame);
}

}  // namespace weft
