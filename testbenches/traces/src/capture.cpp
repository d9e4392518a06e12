#include <pcap/pcap.h>

#include <weft/link/detail/credit_sync_frame.hpp>
#include <weft/traces/detail/capture.hpp>
#include <weft/wire/detail/big_endian.hpp>
#include <weft/wire/frame_codec.hpp>
#include <weft/wire/packet_frames.hpp>
#include <weft/wire/telemetry.hpp>

#include "subnet_addresses.hpp"

namespace weft {
namespace {

constexpr int kSnapshotBytes = 65'535;
/// The largest MTU for which the length field of InfiniBand's local route header is defined.
constexpr Bytes kLargestInfinibandMtu = 4096;
/// A flow-control packet is padded to this size. Wireshark first reads it as a data packet, and
/// calls it malformed if it is too short for those headers.
constexpr std::size_t kPaddedFlowControlBytes = 48;

/// Telemetry has no standard header, so it goes after the IP packet, where no tool misreads it.
/// Each hop has its rate in units of 25 Gb/s (8 bits), its time in ns (20 bits), and its bytes sent
/// (20 bits) and queued (16 bits) in units of 128 B.
void append_telemetry(Octets& octets, const Telemetry& telemetry) {
  append_big_endian(octets, 2, telemetry.count);
  for (const Telemetry::Hop& hop : telemetry.hops) {
    std::uint64_t word = std::min<std::int64_t>(hop.rate / (25 * kGbps), 0xFF);
    word = word << 20U | (hop.time / kNanosecond & 0xFFFFF);
    word = word << 20U | (count_of(hop.sent_bytes) / 128 & 0xFFFFF);
    word = word << 16U | std::min<std::int64_t>(count_of(hop.queue_bytes) / 128, 0xFFFF);
    append_big_endian(octets, 8, word);
  }
}

}  // namespace

Capture::Capture(const sc_core::sc_module_name& name, OutputFile& file, Testbench& bench,
                 PortRef end)
    : LinkTap(name),
      bench_(bench),
      plan_(bench.plan().fabric),
      ends_{end, plan_.topology.far_end(end)} {
  if (plan_.link.framing.flits)
    throw ValueError("a capture has whole frames, and Omni-Path's link carries flits",
                     "leave it out");
  if (plan_.link.framing.is_infiniband() && plan_.link.framing.mtu_bytes > kLargestInfinibandMtu)
    throw ValueError("InfiniBand's header cannot describe packets of this MTU",
                     "use 4096B or less");
  if (plan_.link.framing.transport_header_bytes)
    throw ValueError("a capture has RDMA's headers, and this hca.transport has others",
                     "leave it out");
  if (const auto& wire = plan_.hca_configs.front().transport_traits.wire)
    wire_ = wire(bench.plan().scenario.settings);
  if (plan_.topology.subnet_count > 1) subnets_ = std::make_shared<SubnetAddresses>(plan_);
  const std::unique_ptr<pcap_t, void (*)(pcap_t*)> format(
      pcap_open_dead_with_tstamp_precision(
          plan_.link.framing.is_infiniband() ? DLT_ERF : DLT_EN10MB, kSnapshotBytes,
          PCAP_TSTAMP_PRECISION_NANO),
      pcap_close);
  if (format) dumper_ = pcap_dump_fopen(format.get(), file.stream());
  if (dumper_ == nullptr)
    throw ValueError("cannot write " + file.path(), "choose a place that has room");
  bench.packet_network().insert(end, *this);
}

/// On Ethernet, credit returns and a link retry's acknowledgements are ordered sets and not frames,
/// so they are not captured.
void Capture::observe(int from, LinkPhase phase, const Transfer& transfer,
                      Picoseconds /*arrival_ps*/) {
  const bool is_link_packet = phase == LinkPhase::kCredit && plan_.link.framing.is_infiniband();
  const bool is_sync = phase == LinkPhase::kCreditsConsumed;
  if (phase != LinkPhase::kPacket && phase != LinkPhase::kPause && !is_link_packet && !is_sync)
    return;
  const MacAddress source = mac_of(ends_[from].node);
  Octets octets = phase == LinkPhase::kPacket  ? octets_of(transfer.packet, ends_[from])
                  : phase == LinkPhase::kPause ? encode(MacControlFrame{source, transfer.pause})
                  : is_sync                    ? credit_sync_frame(source, transfer.total)
                                               : encode(transfer.credit);
  append_link_crc(plan_.link.framing.protocol, octets);
  if (is_link_packet) octets.resize(kPaddedFlowControlBytes, 0xFF);
  if (plan_.link.framing.is_infiniband()) octets = in_erf_record(octets, is_link_packet, from == 0);
  const Picoseconds now = bench_.wheel().now();
  const auto length = static_cast<bpf_u_int32>(octets.size());
  const pcap_pkthdr header{{now / kSecond, now % kSecond / kNanosecond}, length, length};
  pcap_dump(reinterpret_cast<u_char*>(dumper_), &header, octets.data());
}

/// The MAC addresses are those of the link's two ends, as on a routed link. A multicast keeps its
/// group's address.
Octets Capture::octets_of(const Packet& packet, PortRef sender) const {
  const Framing& framing = plan_.link.framing;
  RoceHeaders headers = roce_headers_of(packet, framing);
  headers.source_mac = mac_of(sender.node);
  if (!is_multicast(packet.destination))
    headers.destination_mac = mac_of(plan_.topology.link(sender).peer);
  if (wire_.encode) return encode_packet(packet, headers, wire_.udp_port, wire_.encode(packet));
  RdmaFrame frame = frame_of(packet, framing, plan_.link.lane_of(packet));
  if (!framing.is_infiniband()) frame.network = headers;
  if (subnets_) subnets_->readdress(frame, packet, sender);
  Octets octets = encode(frame);
  if (framing.telemetry_bytes != 0)
    append_telemetry(octets, Telemetry::of(packet).value_or(Telemetry{}));
  return octets;
}

Octets Capture::in_erf_record(const Octets& octets, bool is_link_packet, bool is_outbound) const {
  constexpr int kInfiniband = 21;
  constexpr int kInfinibandLink = 25;
  constexpr int kVaryingLength = 0b100;
  constexpr std::size_t kHeaderBytes = 16;
  // The time is seconds in 32.32 fixed point. It is the only little-endian field.
  const std::uint64_t time = scale(bench_.wheel().now(), std::int64_t{1} << 32, kSecond);
  Octets record;
  for (int byte = 0; byte < 8; ++byte)
    record.push_back(static_cast<std::uint8_t>(time >> 8 * byte));
  record.push_back(is_link_packet ? kInfinibandLink : kInfiniband);
  record.push_back(kVaryingLength | (is_outbound ? 0 : 1));
  append_big_endian(record, 2, kHeaderBytes + octets.size());
  append_big_endian(record, 2, 0);  // records lost
  append_big_endian(record, 2, octets.size());
  record.insert(record.end(), octets.begin(), octets.end());
  return record;
}

}  // namespace weft
