#include "best_pace.hpp"

#include <cmath>

#include <weft/transport/endpoint.hpp>

namespace weft {

/// The pace is the slope of time against bytes, between two long messages on the flow's path.
BestPace::BestPace(const FabricPlan& plan, const PathModel& paths, const Flow& flow)
    : gap_bytes_(plan.link.framing.gap_bytes()),
      payload_bytes_(flow.message.bytes),
      wire_bytes_(plan.framing_of(flow.message).wire_bytes(flow.message)),
      best_ps_(flow.best_ps) {
  const Message& message = flow.message;
  if (message.tree != kNoTree) {
    const PortRef own{message.source, 0};
    const PortConfig port = plan.port_config(own);
    ps_per_byte_ = 8 * ratio(count_of(kSecond), port.cable.rate);
    tree_ps_ = best_for(0) - port.latency_out_ps() - port.latency_in_ps() -
               plan.switch_latency_ps(plan.topology.link(own).peer);
    return;
  }
  const auto hosts_ps_of = [&](const Message& sent) {
    return plan.hca_config(sent.source)
        .dma.min_latency(sent, plan.hca_config(sent.destination).dma);
  };
  hosts_ps_ = hosts_ps_of(message);

  const auto header_to = [&](QueuePairEnd to, HostId from) {
    Packet header;
    Connection{from, 0, to.host, to.number, flow.entropy, *message.priority}.address(header);
    return header;
  };
  const auto time_and_bytes = [&](std::int64_t packets) {
    Message longer = message;
    longer.bytes = packets * plan.link.framing.mtu_bytes;
    return std::pair(paths.best_time(longer, header_to(flow.far_end(), message.source),
                                     header_to(flow.near_end(), message.destination)) -
                         hosts_ps_of(longer),
                     plan.framing_of(longer).wire_bytes(longer));
  };
  constexpr std::int64_t kPackets = 1 << 16;
  const auto [short_ps, short_bytes] = time_and_bytes(kPackets);
  const auto [long_ps, long_bytes] = time_and_bytes(2 * kPackets);
  ps_per_byte_ = ratio(count_of(long_ps - short_ps), count_of(long_bytes - short_bytes));
}

Picoseconds BestPace::time_for(const PacketHeaders& packet) const {
  return std::llround(ps_per_byte_ * static_cast<double>(packet.frame_bytes + gap_bytes_));
}

Picoseconds BestPace::best_for(Bytes bytes) const {
  const double left_bytes = static_cast<double>(wire_bytes_) * (1 - ratio(bytes, payload_bytes_));
  return std::max<Picoseconds>(0, best_ps_ - Picoseconds{std::llround(ps_per_byte_ * left_bytes)});
}

}  // namespace weft
