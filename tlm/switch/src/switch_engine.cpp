// How packets pass between a switch and its reduction engine. On the way in they are admitted and
// parsed like any other, and keep their cells and credits until they are whole. On the way out they
// take turns at the port with its output queue.

#include <weft/switch/switch.hpp>

namespace weft {

ReductionEngine& Switch::make_engine() {
  if (!engine_) {
    ReductionEngine::Owner& owner = *this;
    engine_ =
        std::make_unique<ReductionEngine>(config_.reduction, link(), cargo(), port_count(), owner);
  }
  return *engine_;
}

void Switch::wake_engine(Picoseconds time, PortId port, TreeId tree) {
  schedule(time, port, kEngineDue, tree);
}

void Switch::hand_to_engine(Slot slot, Picoseconds now) {
  const HeldPacket held = pool()[slot];
  free_slot(slot, now);
  ++steps_taken_;
  states_[held.egress].routed_bytes -= held.packet.frame_bytes;
  note_load_change(held.egress);
  Departure departure = departure_of(held, now);
  release(departure, now);
  if (held.packet.is_corrupt) {
    port(held.ingress).counters().count_drop(DropCause::kLinkLoss);
    cargo().discard(held.packet);
  } else {
    engine_->receive(held.packet, held.ingress, now);
  }
}

bool Switch::is_turn_of_engine(PortId egress, Lane lane, LaneMask engine_lanes) const {
  const PortState& state = states_[egress];
  return has_lane(engine_lanes, lane) && !has_lane(state.backlog & state.engine_went_last, lane);
}

void Switch::transmit_from_engine(PortId egress, Lane lane, Picoseconds now) {
  PortState& state = states_[egress];
  const Packet packet = engine_->emit(egress, lane, now);
  const Picoseconds tail_ps = port(egress).send(packet, lane, now);
  pipeline_.read(egress, packet.frame_bytes, now);
  note_load_change(egress);
  state.engine_went_last |= lane_bit(lane);
  if ((state.backlog | engine_->waiting(egress)) != 0) port(egress).wake_at(tail_ps);
}

}  // namespace weft
