#include <weft/switch/switch_config.hpp>
#include <weft/switch/switch_shell.hpp>

namespace weft {

SwitchShell::SwitchShell(const sc_core::sc_module_name& name, const DeviceContext& context,
                         const SwitchConfig& config, const std::vector<PortConfig>& ports)
    : Device(name, context, EventPhase::kSwitches, ports),
      states_(ports.size()),
      config_(config),
      loads_(*this, config.routing),
      pipeline_(config.pipeline, rates_of(ports)) {
  for (PortId id = 0; config.pipeline.cut_through && id < port_count(); ++id)
    port(id).cut_through();
  name_block("pipeline");
}

/// Events of one instant put a resume before a pause, so a resume that follows a pause within a
/// cycle is made a picosecond later.
void SwitchShell::request_pause(PortId ingress, Lane priority, bool pause, Picoseconds now) {
  Picoseconds& last_ps = states_[ingress].last_pause_request_ps;
  last_ps = std::max(pipeline_.pause_request_time(now), last_ps + (pause ? 0 : 1));
  schedule(last_ps, ingress, kPauseRequest,
           static_cast<std::uint32_t>(priority << 1) | (pause ? 1 : 0));
}

void SwitchShell::apply_pause_request(const Event& event) {
  port(event.port())
      .request_pause(static_cast<Lane>(event.argument() >> 1), (event.argument() & 1) != 0);
}

void SwitchShell::drop(Slot slot, PortId place, DropCause cause, Picoseconds now) {
  loads_.add_routed(pool()[slot].egress, -pool()[slot].packet.frame_bytes);
  count_drop(place, take(slot, now), cause);
}

void SwitchShell::trim(Descriptor& descriptor, Priority priority) {
  Packet& packet = descriptor.packet;
  const Bytes frame_bytes = link().framing.frame_bytes(packet.opcode);
  loads_.add_routed(descriptor.egress, frame_bytes - packet.frame_bytes);
  packet.frame_bytes = static_cast<std::uint16_t>(frame_bytes);
  packet.payload_bytes = 0;
  packet.is_trimmed = true;
  packet.priority = priority;
  if (packet.moves_bytes()) packet.payload.edit().bytes.clear();
  descriptor.egress_lane = link().lane_of(packet);
}

/// A trimmed packet has its own CRC, and ends long before the tail that was cut off.
Packet SwitchShell::take(Slot slot, Picoseconds now, PortId egress) {
  if (const Descriptor& descriptor = pool()[slot]; now < descriptor.tail_ps) {
    states_[descriptor.ingress].cut_through_tail_ps = descriptor.tail_ps;
    states_[descriptor.ingress].cut_through_egress =
        descriptor.packet.is_trimmed ? kNoPort : egress;
  }
  note_packet_gone();
  return pool().take(slot);
}

void SwitchShell::on_abort(PortId ingress, Slot slot) {
  const PortState& state = states_[ingress];
  if (state.cut_through_tail_ps <= scheduler().now()) {
    pool()[slot].packet.is_corrupt = true;
  } else if (state.cut_through_egress != kNoPort) {
    port(state.cut_through_egress).abort(scheduler().now());
  }
}

}  // namespace weft
