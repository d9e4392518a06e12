#include <algorithm>

#include <weft/fabric/idle_path.hpp>

namespace weft {

Picoseconds IdlePath::send(Bytes frame_bytes, std::int64_t count) {
  for (std::size_t i = 0; i < hops_.size(); ++i) {
    Stage& stage = hops_[i];
    stage.wire_ps = time_to_send(frame_bytes + framing_.gap_bytes(), stage.hop.rate);
    if (i == 0) continue;
    const Stage& before = hops_[i - 1];
    const Hop& hop = stage.hop;
    stage.reach_ps = before.reach_ps + before.hop.latency_ps + hop.min_latency_ps;
    if (hop.pipeline == nullptr) continue;
    stage.reach_ps +=
        hop.pipeline->intake_delay(hop.ingress_rate, hop.rate, frame_bytes, before.wire_ps);
  }
  // The first frame waits until some link is free. The other frames follow at the rate of the
  // slowest link from there on. The loop runs backwards so that it still reads the earlier links'
  // old times.
  for (std::size_t last = hops_.size(); last-- > 0;) {
    Picoseconds start_ps = 0;
    Picoseconds slowest_ps = 0;
    for (std::size_t first = last + 1; first-- > 0;) {
      if (hops_[first].hop.has_alternatives) continue;
      slowest_ps = std::max(slowest_ps, hops_[first].wire_ps);
      start_ps = std::max(start_ps, hops_[first].free_ps + hops_[last].reach_ps -
                                        hops_[first].reach_ps + (count - 1) * slowest_ps);
    }
    hops_[last].free_ps = start_ps + hops_[last].wire_ps;
  }
  return hops_.back().free_ps + hops_.back().hop.latency_ps;
}

Picoseconds IdlePath::send(const Message& message) {
  const std::int64_t packets = framing_.packets_in(message.bytes);
  Picoseconds arrival_ps = send(framing_.packet_of(message, 0).frame_bytes, 1);
  if (packets > 2) send(framing_.packet_of(message, 1).frame_bytes, packets - 2);
  if (packets > 1) arrival_ps = send(framing_.packet_of(message, packets - 1).frame_bytes, 1);
  // A short last packet can overtake by another path, and fill a gap on the last link.
  const bool may_overtake = std::any_of(
      hops_.begin(), hops_.end(), [](const Stage& stage) { return stage.hop.has_alternatives; });
  return may_overtake && packets > 1 && message.bytes % framing_.mtu_bytes != 0
             ? arrival_ps - hops_.back().wire_ps
             : arrival_ps;
}

}  // namespace weft
