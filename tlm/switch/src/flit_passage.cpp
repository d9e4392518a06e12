// The part of Switch that cuts through on links that carry flits, where a packet's tail can be
// late.

#include <weft/link/flit_receiver.hpp>
#include <weft/switch/switch.hpp>

namespace weft {

void Switch::set_flit_passage() {
  const PipelineConfig& stages = config().pipeline;
  if (!link().framing.flits || !stages.cut_through) return;
  const Picoseconds cycle_ps = Clock(stages.clock).min_duration(1) + 1;
  for (PortId id = 0; id < port_count(); ++id) {
    port(id).flit_receiver().set_passage(
        {stages.latency_ps(), cycle_ps, [this](Slot slot) { pass_whole(slot); }});
  }
}

/// Returns true if the packet must be stored whole. It then continues once its tail has arrived.
bool Switch::holds_for_tail(Slot slot, PortId fastest_egress, Picoseconds now) {
  const Descriptor& descriptor = pool()[slot];
  Port& ingress = port(descriptor.ingress);
  if (!ingress.has_flits() || now >= descriptor.tail_ps ||
      (!descriptor.is_for_agent &&
       config().pipeline.cuts_through(ingress.rate(), port(fastest_egress).rate())))
    return false;
  ingress.flit_receiver().await_tail(slot, now);
  return true;
}

/// Sends a packet that was stored whole down the pipeline. For a multicast packet, `slot` is that
/// of the first copy.
void Switch::pass_whole(Slot slot) {
  const Descriptor& descriptor = pool()[slot];
  const Picoseconds ready_ps =
      mutable_pipeline().pass(descriptor.ingress, descriptor.egress, descriptor.packet.frame_bytes,
                              descriptor.head_ps, descriptor.tail_ps, descriptor.tail_ps);
  for (Slot copy = slot; watcher() != nullptr && copy != kNoSlot;
       copy = descriptor.reserve == EgressReserve::kCopy ? pool()[copy].next : kNoSlot)
    watcher()->on_admit(pool()[copy], ready_ps);
  schedule(ready_ps, descriptor.ingress, descriptor.is_for_agent ? kReachesAgent : kLeavesPipeline,
           slot);
}

/// Forwards a packet as Port::forward does, and repeats on the output any gaps in its arrival.
Picoseconds Switch::forward_flits(Slot slot, PortId egress, Lane lane, Picoseconds now) {
  const Descriptor& descriptor = pool()[slot];
  const Picoseconds head_ps = descriptor.head_ps;
  const Picoseconds tail_in_ps = descriptor.tail_ps;
  FlitReceiver& receiver = port(descriptor.ingress).flit_receiver();
  const Picoseconds tail_ps = port(egress).forward(slot, lane, now);
  if (config().pipeline.cut_through) receiver.relay(head_ps, tail_in_ps, port(egress), lane, now);
  return tail_ps;
}

}  // namespace weft
