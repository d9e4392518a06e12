#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/sizing/link_bench.hpp>
#include <weft/transport/transport.hpp>

namespace weft {
namespace {

/// True for the keys of the scenario that affect the buffer, and that the bench therefore copies.
bool is_kept(const std::string& key, const LinkBench& bench) {
  const SizedBuffer buffer = bench.buffer;
  if (!bench.replay() && starts_with(key, "link.replay.")) return false;
  Texts kept{"link.vlan",         "link.overhead", "link.phy_latency", "link.replay.ack_spacing",
             "switch.forwarding", "switch.clock",  "switch.pipeline.", "switch.buffer.cell"};
  if (buffer == SizedBuffer::kHeadroom)
    kept = kept + Texts{"switch.flow_control.", "switch.pfc.quanta", "switch.pfc.refresh_quanta",
                        "link.replay.covers_pauses"};
  // A crossbar decides when credits are freed, but not what arrives after a pause.
  if (buffer == SizedBuffer::kLane)
    kept = kept + Texts{"switch.flow_control.", "switch.credits.block", "link.credits.",
                        "switch.architecture", "switch.crossbar."};
  return std::any_of(kept.begin(), kept.end(),
                     [&](const std::string& start) { return starts_with(key, start); });
}

/// If a transport's headers differ from packet to packet, the bench uses RDMA's shortest header,
/// with a larger MTU to make up the difference. The bench's frames then cover the transport's whole
/// range of sizes, from a NACK to a full write.
Framing with_one_header_size(const Framing& own) {
  Framing framing = own;
  framing.header_sizes.reset();
  if (!own.header_sizes || own.overhead_bytes) return framing;
  const Bytes rdma_bytes = framing.frame_bytes(Opcode::kSend);
  framing.transport_header_bytes = 0;
  framing.transport_header_bytes = rdma_bytes - framing.frame_bytes(Opcode::kSend);
  framing.mtu_bytes = own.largest_frame_bytes() - rdma_bytes;
  return framing;
}

Assignments flow_control_of(const LinkBench& bench, const LinkEnd& peer) {
  if (bench.buffer == SizedBuffer::kReplay) return {"link.flow_control=none"};
  if (bench.buffer == SizedBuffer::kHeadroom)
    return {fmt::format("hca.pfc.response_delay={}ps", peer.pause_response_ps)};
  Assignments keys{"link.flow_control=credits"};
  if (peer.flow_control.latency_ps > 0)
    keys.push_back(fmt::format("hca.flow_control.latency={}ps", peer.flow_control.latency_ps));
  if (peer.flow_control.interval_ps > 0)
    keys.push_back(fmt::format("hca.flow_control.interval={}ps", peer.flow_control.interval_ps));
  return keys;
}

}  // namespace

LinkBench::LinkBench(const Settings& settings, SizedBuffer sized, BitsPerSecond rate,
                     double cable_metres, const LinkEnd& peer)
    : buffer(sized),
      metres(cable_metres),
      link(LinkConfig::from(settings)),
      own_framing(framing_in(settings)),
      config(SwitchConfig::from(settings)) {
  run_framing = link.framing = with_one_header_size(own_framing);
  run_framing.transport_header_bytes.reset();
  padding_bytes = link.framing.frame_bytes(Opcode::kSend) - run_framing.frame_bytes(Opcode::kSend);
  run_framing.mtu_bytes = padded(link.framing.mtu_bytes);

  for (const Settings::Resolved& entry : settings.resolved()) {
    if (is_kept(entry.key, *this)) assignments.push_back(entry.key + "=" + entry.text);
  }
  assignments =
      assignments + flow_control_of(*this, peer) +
      Assignments{"fabric.protocol=" +
                      (link.framing.is_infiniband() ? settings.text("fabric.protocol") : "roce"),
                  "fabric.hosts=3",
                  fmt::format("link.mtu={}B", run_framing.mtu_bytes),
                  fmt::format("link.rate={}bps", rate),
                  "link.length=0m",
                  "override.cable.match=host1",
                  fmt::format("override.cable.link.length={}m", metres),
                  fmt::format("hca.send_latency={}ps", peer.egress_ps),
                  fmt::format("hca.receive_latency={}ps", peer.ingress_ps)};
  // The rate already allows for the CRC's overhead.
  if (link.framing.flits && !link.framing.flits->has_credit_bits)
    assignments.emplace_back("link.crc_bits=16");
  // HPCC is kept because it adds telemetry to the packets. It cannot slow unreliable packets.
  assignments =
      assignments + (own_framing.telemetry_bytes > 0
                         ? Assignments{"hca.congestion=hpcc"}
                         : Assignments{"switch.ecn.enabled=false", "hca.congestion=none"});
  if (replay()) {
    assignments.emplace_back("link.retry=true");
    config.pipeline.cut_through = false;  // with retry, a port checks each CRC before forwarding
  }
  port = {{rate, Cable::delay_of(metres) + Cable::added_by(settings).delay_ps},
          config.link_end(rate),
          peer};
}

/// The first packet of an RDMA write is longer than the others. When the bench imitates another
/// transport's headers, it therefore uses sends.
std::string LinkBench::full_packets(const std::string& name, HostId source, HostId destination,
                                    std::int64_t packets, Picoseconds start_ps,
                                    int priority) const {
  return fmt::format(
      "traffic.{}={{ pattern = 'flows', transport = 'uc', op = '{}', start = '{}ps', "
      "priority = {}, flows = [{{ src = {}, dst = {}, size = {} }}] }}",
      name, link.framing.transport_header_bytes ? "send" : "write", start_ps, priority, source,
      destination, packets * run_framing.mtu_bytes);
}

std::vector<LinkSizing::Term> latency_terms(const LinkBench& bench) {
  const Picoseconds cable_ps = 2 * Cable::delay_of(bench.metres);
  const Picoseconds phy_ps = bench.port.latency_out_ps() + bench.port.latency_in_ps() - cable_ps;
  return {
      {"cable", "Cable", bench.bytes_in(cable_ps), format_duration(cable_ps) + " there and back"},
      {"phy", "PHY and MAC", bench.bytes_in(phy_ps),
       format_duration(phy_ps) + " at both ends, both ways"}};
}

void require_pass(const Trial& ample) {
  if (!ample.passed())
    throw InputError({}, "the link cannot be sized: " + ample.reason(), "check its settings");
}

void confirm(const LinkBench& bench, const LinkSizing& sizing, Runner& runner) {
  const std::vector<Trial> trials =
      runner.run({bench.arguments(sizing.passing), bench.arguments(sizing.failing)});
  if (!trials[0].passed() || trials[1].passed()) {
    throw InputError({}, fmt::format("the runs do not bear out {} B", sizing.min_bytes),
                     "search with `weft size` instead");
  }
}

}  // namespace weft
