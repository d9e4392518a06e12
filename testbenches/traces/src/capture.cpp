#include <pcap/pcap.h>

#include <weft/traces/detail/capture.hpp>

namespace weft {
namespace {

constexpr int kSnapshotBytes = 65'535;
/// What the length field of InfiniBand's local route header is defined for.
constexpr Bytes kLargestInfinibandMtu = 4096;

std::vector<ServiceType> transports_of(const RunPlan& plan) {
  std::vector<ServiceType> transports(plan.sources.size(), ServiceType::kReliable);
  for (const Settings::Resolved& entry : plan.scenario.settings.resolved()) {
    for (std::size_t i = 0; entry.text == "uc" && i < transports.size(); ++i) {
      if (entry.key == "traffic." + plan.sources[i].name + ".transport")
        transports[i] = ServiceType::kUnreliable;
    }
  }
  return transports;
}

}  // namespace

Capture::Capture(const sc_core::sc_module_name& name, OutputFile& file, Testbench& bench,
                 PortRef end)
    : LinkTap(name),
      bench_(bench),
      plan_(bench.plan().fabric),
      ends_{end, plan_.topology.far_end(end)},
      transports_(transports_of(bench.plan())) {
  if (plan_.link.framing.is_infiniband() && plan_.link.framing.mtu_bytes > kLargestInfinibandMtu)
    throw ValueError("InfiniBand's header cannot describe packets of this MTU",
                     "use 4096B or less");
  if (plan_.link.framing.transport_header_bytes)
    throw ValueError("a capture has RDMA's headers, and this hca.transport has others",
                     "leave it out");
  const std::unique_ptr<pcap_t, void (*)(pcap_t*)> format(
      pcap_open_dead_with_tstamp_precision(
          plan_.link.framing.is_infiniband() ? DLT_ERF : DLT_EN10MB, kSnapshotBytes,
          PCAP_TSTAMP_PRECISION_NANO),
      pcap_close);
  if (format) dumper_ = pcap_dump_fopen(format.get(), file.stream());
  if (dumper_ == nullptr)
    throw ValueError("cannot write " + file.path(), "choose a place that has room");
  bench.packet_network().insert(end, *this);
  bench.packet_network().keep_strict_order();
}

/// On Ethernet a credit update is an ordered set, and no frame.
void Capture::observe(int from, LinkPhase phase, const Transfer& transfer,
                      Picoseconds /*arrival_ps*/) {
  const bool is_link_packet = phase == LinkPhase::kCredit && plan_.link.framing.is_infiniband();
  if (phase != LinkPhase::kPacket && phase != LinkPhase::kPause && !is_link_packet) return;
  const PortRef sender = ends_[from];
  Octets octets = phase == LinkPhase::kPacket  ? packet_octets(sender, transfer.packet)
                  : phase == LinkPhase::kPause ? pause_frame(transfer.pause, sender.node)
                                               : flow_control_packet(transfer.credit);
  if (plan_.link.framing.is_infiniband()) octets = in_erf_record(octets, is_link_packet, from == 0);
  const Picoseconds now = bench_.wheel().now();
  const auto length = static_cast<bpf_u_int32>(octets.size());
  const pcap_pkthdr header{{now / kSecond, now % kSecond / kNanosecond}, length, length};
  pcap_dump(reinterpret_cast<u_char*>(dumper_), &header, octets.data());
}

Octets Capture::packet_octets(PortRef sender, const Packet& packet) const {
  const bool is_roce = !plan_.link.framing.is_infiniband();
  const Octets transport = transport_octets(
      packet, packet.payload.get(),
      packet.group < transports_.size() ? transports_[packet.group] : ServiceType::kReliable,
      is_roce);
  return is_roce ? roce_frame(packet, transport, sender.node, plan_.topology.link(sender).peer)
                 : infiniband_packet(packet, transport, plan_.link.lane_of(packet));
}

Octets Capture::in_erf_record(const Octets& octets, bool is_link_packet, bool is_outbound) const {
  constexpr int kInfiniband = 21;
  constexpr int kInfinibandLink = 25;
  constexpr int kVaryingLength = 0b100;
  constexpr std::size_t kHeaderBytes = 16;
  // Seconds in 32.32 fixed point, and alone in being little-endian.
  const std::uint64_t time = scale(bench_.wheel().now(), std::int64_t{1} << 32, kSecond);
  Octets record;
  record.put(8, __builtin_bswap64(time)).put(1, is_link_packet ? kInfinibandLink : kInfiniband);
  record.put(1, kVaryingLength | (is_outbound ? 0 : 1)).put(2, kHeaderBytes + octets.size());
  record.put(2, 0).put(2, octets.size()).put(octets);
  return record;
}

}  // namespace weft
