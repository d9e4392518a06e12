#include <weft/switch/switch_config.hpp>
#include <weft/switch/switch_shell.hpp>
#include <weft/wire/trim_fields.hpp>

#include "replicas.hpp"

namespace weft {
namespace {

/// Marks the argument of a kPauseRequest that comes from the lookup queue. The lower bits then hold
/// the mask of priorities to pause. In a request from the buffer, bit 0 is set for a pause, and the
/// bits above it hold the priority.
constexpr std::uint32_t kFromFifo = 1U << kEthernetPriorities;

}  // namespace

SwitchShell::SwitchShell(const sc_core::sc_module_name& name, const DeviceContext& context,
                         const SwitchConfig& config, const std::vector<PortConfig>& ports)
    : Device(name, context, EventPhase::kSwitches, ports),
      states_(ports.size()),
      config_(config),
      loads_(*this, config.routing),
      pipeline_(config.pipeline, rates_of(ports)) {
  for (PortId id = 0; config.pipeline.cut_through && id < port_count(); ++id)
    port(id).cut_through();
  for (PortId id = 0; !config.qos.empty() && id < port_count(); ++id)
    port(id).use_qos(config.qos[id]);
  name_block("pipeline");
}

SwitchShell::~SwitchShell() = default;

void SwitchShell::expect_multicast() {
  replicas_ = std::make_unique<Replicas>(pool(), port_count());
}

void SwitchShell::request_pause(PortId ingress, Lane priority, bool pause, Picoseconds now) {
  schedule_pause_request(ingress, static_cast<std::uint32_t>(priority << 1) | (pause ? 1 : 0),
                         !pause, now);
}

void SwitchShell::request_port_pause(PortId ingress, LaneMask priorities, Picoseconds now) {
  schedule_pause_request(ingress, kFromFifo | priorities, priorities == 0, now);
}

/// Within one instant, a resume event sorts before a pause event. So a resume that follows a pause
/// in the same cycle is scheduled one picosecond later.
void SwitchShell::schedule_pause_request(PortId ingress, std::uint32_t argument, bool is_resume,
                                         Picoseconds now) {
  Picoseconds& last_ps = states_[ingress].last_pause_request_ps;
  last_ps = std::max(pipeline_.pause_request_time(now), last_ps + (is_resume ? 1 : 0));
  schedule(last_ps, ingress, kPauseRequest, argument);
}

void SwitchShell::apply_pause_request(const Event& event) {
  PortState& state = states_[event.port()];
  const std::uint32_t argument = event.argument();
  LaneMask concerned = 0;
  if ((argument & kFromFifo) != 0) {
    const auto stopped = static_cast<std::uint8_t>(argument);
    concerned = stopped | std::exchange(state.paused_by_fifo, stopped);
  } else {
    concerned = lane_bit(static_cast<int>(argument >> 1));
    state.paused_by_buffer =
        static_cast<std::uint8_t>((argument & 1) != 0 ? state.paused_by_buffer | concerned
                                                      : without(state.paused_by_buffer, concerned));
  }
  for (; concerned != 0; concerned = without_lowest(concerned)) {
    const Lane priority = lowest_lane(concerned);
    port(event.port())
        .request_pause(priority, has_lane(state.paused_by_buffer | state.paused_by_fifo, priority));
  }
}

void SwitchShell::drop(Slot slot, PortId place, DropCause cause, Picoseconds now) {
  if (pool()[slot].reserve == EgressReserve::kCopy) replicas_->note_dropped(pool()[slot]);
  loads_.add_routed(pool()[slot].egress, -pool()[slot].packet.frame_bytes);
  count_drop(place, take(slot, now), cause);
}

void SwitchShell::trim(Descriptor& descriptor, Priority priority) {
  Packet& packet = descriptor.packet;
  const Bytes frame_bytes = config_.trim
                                ? std::min<Bytes>(config_.trim->frame_bytes, packet.frame_bytes)
                                : link().framing.frame_bytes(packet.opcode);
  Port& output = port(descriptor.egress);
  ++output.counters().trims;
  loads_.add_routed(descriptor.egress, frame_bytes - packet.frame_bytes);
  trim_packet(packet, frame_bytes, priority, output.config().far.is_host);
  descriptor.egress_lane = link().lane_of(packet);
}

/// An abort is not passed on to a trimmed packet, which has its own CRC and ends long before the
/// original tail.
void SwitchShell::note_departure(const Descriptor& descriptor, Picoseconds now, PortId egress) {
  if (now < descriptor.tail_ps) {
    states_[descriptor.ingress].cut_through_tail_ps = descriptor.tail_ps;
    states_[descriptor.ingress].cut_through_egress =
        descriptor.packet.is_trimmed ? kNoPort : egress;
  }
  note_packet_gone();
}

Packet SwitchShell::take(Slot slot, Picoseconds now) {
  note_departure(pool()[slot], now, kNoPort);
  return pool().take(slot);
}

void SwitchShell::on_abort(PortId ingress, Slot slot) {
  const PortState& state = states_[ingress];
  if (const auto* copies =
          replicas_ ? replicas_->arriving_at(ingress, scheduler().now()) : nullptr) {
    for (const Replicas::Copy& copy : *copies) {
      if (copy.slot == kNoSlot) {
        port(copy.egress).abort(scheduler().now());
      } else {
        pool()[copy.slot].packet.is_corrupt = true;
      }
    }
  } else if (state.cut_through_tail_ps <= scheduler().now()) {
    pool()[slot].packet.is_corrupt = true;
  } else if (state.cut_through_egress != kNoPort) {
    port(state.cut_through_egress).abort(scheduler().now());
  }
}

}  // namespace weft
