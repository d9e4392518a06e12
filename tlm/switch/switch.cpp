#include <algorithm>

#include <weft/switch/switch.hpp>

namespace weft {
namespace {

std::vector<BitsPerSecond> rates_of(const std::vector<PortConfig>& ports) {
  std::vector<BitsPerSecond> rates;
  rates.reserve(ports.size());
  for (const PortConfig& port : ports) rates.push_back(port.cable.rate);
  return rates;
}

}  // namespace

Switch::Switch(const sc_core::sc_module_name& name, const DeviceContext& context,
               const SwitchConfig& config, const std::vector<PortConfig>& ports,
               const RouteTable& routes)
    : Device(name, context, ports),
      config_(config),
      states_(ports.size()),
      queues_(ports.size() * static_cast<std::size_t>(context.link.qos.lanes)),
      cell_bytes_(static_cast<std::uint32_t>(config.buffer.cell_bytes)),
      arrivals_(port_count()),
      enqueues_(port_count()),
      router_("router",
              RouterContext{routes, config.routing, *this, routing_salt(context.seed, basename())}),
      pipeline_("pipeline", config.pipeline, rates_of(ports)),
      long_queue_cells_(3 * config.buffer.cells_in(context.link.framing.largest_frame_bytes())),
      sampled_levels_(config.routing.sample_period_ps > 0 ? ports.size() : 0),
      watchdogs_(config.watchdog ? queues_.size() : 0),
      watchdog_alarms_(config.watchdog ? ports.size() : 0),
      cut_through_(ports.size()) {
  if (!link().uses_credits()) {
    buffer_.emplace("ingress_buffer", config.buffer,
                    Ledger(config.buffer, config.pipeline, link(), ports), link().pfc_priorities,
                    port_count());
  }
  if (config.crossbar)
    crossbar_.emplace("crossbar", *config.crossbar, link(), rates_of(ports), pool_);
  if (config.ecn) {
    Random random(context.seed, basename() + std::string(".ecn_marker"));
    marker_.emplace("ecn_marker", *config.ecn, static_cast<std::uint32_t>(random.bits()));
  }
}

Slot Switch::on_packet(PortId port, const Packet& packet, Picoseconds head_ps,
                       Picoseconds tail_ps) {
  const Slot slot = pool_.add({packet, link().lane_of(packet), kNoSlot, port, 0, head_ps, tail_ps});
  schedule(pipeline_.intake_time(port, packet.frame_bytes, head_ps, tail_ps), port, kPacketArrives,
           slot);
  return slot;
}

void Switch::on_abort(PortId port, Slot slot, Picoseconds tail_ps) {
  const CutThrough& gone = cut_through_[port];
  if (gone.tail_ps != tail_ps) {
    pool_[slot].packet.is_corrupt = true;
  } else if (gone.egress) {
    this->port(*gone.egress).abort(wheel().now());
  }
}

void Switch::prefetch_early(const Event& event) const {
  if (event.kind() == kPacketArrives || event.kind() == kLeavesPipeline)
    prefetch(&pool_[event.argument()]);
  prefetch<Port::kHotLines>(&port(event.port()));
  prefetch(&states_[event.port()]);
}

void Switch::prefetch_late(const Event& event) const {
  const auto prefetch_accounts = [&](PortId ingress, PortId egress, Lane lane) {
    prefetch(&queues_[queue_index(egress, lane)]);
    if (buffer_) buffer_->prefetch_accounts(ingress, egress, lane);
  };
  if (event.kind() == kPacketArrives) {
    const HeldPacket& held = pool_[event.argument()];
    if (held.packet.destination == kReductionEngine) return;
    const PortId egress = router_.predict(held.packet).value_or(held.ingress);
    prefetch<Port::kHotLines>(&port(egress));
    prefetch(&states_[egress]);
    prefetch_accounts(held.ingress, egress, held.lane);
  } else if (event.kind() == kWake) {
    const PortState& state = states_[event.port()];
    prefetch_accounts(state.departure.ingress, event.port(), state.departure.lane);
    if (state.next_out == kNoSlot) return;
    prefetch(&pool_[state.next_out]);
    port(event.port()).prefetch_peer();
  }
}

/// Whatever ends at this instant is freed before anything that arrives at it is admitted.
void Switch::on_events(Picoseconds now, const std::vector<Event>& events) {
  if (!sampled_levels_.empty() && now >= next_sample_ps_) sample_loads(now);
  for (const Event& event : events) handle(event);
  enqueues_.serve(pool_, [&](Slot slot) {
    enqueue(slot, now);
    return true;
  });
  arrivals_.serve(pool_, [&](Slot slot) { return admit(slot, now); });
  do {
    if (crossbar_ && crossbar_->may_start()) start_crossings(now);
    // A discard frees memory, which can add a port to the list.
    std::size_t served = 0;
    while (served < ports_to_serve_.size()) transmit(ports_to_serve_[served++], now);
    ports_to_serve_.clear();
  } while (crossbar_ && crossbar_->may_start());
}

void Switch::handle(const Event& event) {
  const PortId id = event.port();
  switch (event.kind()) {
    case kPacketArrives:
      receive(event.argument(), event.time());
      break;
    case kLeavesPipeline:
      enqueues_.add(event.argument());
      break;
    case kCrossed:
      crossbar_->finish(id, event.time());
      release(states_[id].departure, event.time());
      break;
    case kPauseRequest:
      port(id).request_pause(static_cast<Lane>(event.argument() >> 1), (event.argument() & 1) != 0);
      touch(id);
      break;
    case kWatchdogDue:
      watchdog_alarms_[id].ring(event.time());
      touch(id);
      break;
    case kReachesEngine:
      hand_to_engine(event.argument(), event.time());
      break;
    case kEngineDue:
      engine_->wake(id, event.argument(), event.time());
      break;
    case kWake:
      if (!crossbar_ && states_[id].departure.end_ps <= event.time()) {
        release(states_[id].departure, event.time());
      }
      touch(id);
      break;
    default:
      port(id).handle(event);
      touch(id);
  }
}

/// Under cut-through the CRC comes too late to stop a packet, which is then sent on spoilt.
void Switch::receive(Slot slot, Picoseconds now) {
  HeldPacket& held = pool_[slot];
  Port& ingress = port(held.ingress);
  if (held.packet.is_corrupt && now >= held.tail_ps) {
    ingress.counters().count_drop(DropCause::kLinkLoss);
    forget(slot, now);
  } else if (!ingress.accept(held.packet, held.lane)) {
    forget(slot, now);
  } else {
    if (!buffer_) touch(held.ingress);
    if (route(held, now)) {
      arrivals_.add(slot);
      return;
    }
    ingress.counters().count_drop(DropCause::kNoRoute);
    ingress.release(held.lane, held.packet.frame_bytes);
    forget(slot, now);
  }
}

bool Switch::route(HeldPacket& held, Picoseconds now) {
  Packet& packet = held.packet;
  if (packet.destination == kReductionEngine) {  // its results go back by the same port
    held.egress = held.ingress;
    states_[held.egress].routed_bytes += packet.frame_bytes;
    return true;
  }
  const auto [egress, was_chosen] = router_.route(packet, held.ingress, now);
  if (egress == Router::kNoRoute) return false;
  held.egress = egress;
  states_.at(egress).routed_bytes += packet.frame_bytes;
  if (was_chosen) ++port(egress).counters().route_choices;
  if (link().lanes_a_priority == 1) return true;

  if (was_chosen && router_.table().port_kinds[held.ingress] == PortKind::kHost) {
    const PortGroup& shortest = router_.table().group_to(packet.destination);
    detours_ += std::find(shortest.begin(), shortest.end(), egress) == shortest.end() ? 1 : 0;
  }
  // Only the long ways round failed links run out of lanes.
  const int step = std::min(router_.lane_step(packet.lane_step, held.ingress, egress),
                            link().lanes_a_priority - 1);
  if (link().is_lossless(held.lane)) packet.lane_step = static_cast<unsigned>(step) & 3U;
  return true;
}

bool Switch::admit(Slot slot, Picoseconds now) {
  HeldPacket& held = pool_[slot];
  const Cells cells = cells_in(held.packet.frame_bytes);
  ++steps_taken_;
  if (buffer_) {
    const auto [drop, starts_pause] =
        buffer_->admit({held.ingress, held.egress, held.lane, cells, link().lane_of(held.packet)});
    if (starts_pause) request_pause(held.ingress, held.lane, true, now);
    if (drop) {
      port(drop == DropCause::kEgressThreshold ? held.egress : held.ingress)
          .counters()
          .count_drop(*drop);
      states_[held.egress].routed_bytes -= held.packet.frame_bytes;
      forget(slot, now);
      return false;
    }
  }
  cells_held_ += cells;
  peak_cells_ = std::max(peak_cells_, cells_held_);

  const Picoseconds ready_ps = pipeline_.pass(held.ingress, held.egress, held.packet.frame_bytes,
                                              held.head_ps, held.tail_ps, now);

  if (held.packet.destination == kReductionEngine) {
    schedule(std::max(ready_ps, held.tail_ps), held.ingress, kReachesEngine, slot);
  } else if (ready_ps == now) {
    enqueue(slot, now);
  } else {
    schedule(ready_ps, held.ingress, kLeavesPipeline, slot);
  }
  return true;
}

void Switch::enqueue(Slot slot, Picoseconds now) {
  const HeldPacket& held = pool_[slot];
  ++steps_taken_;
  const Cells cells = queue(held.egress, link().lane_of(held.packet)).cells +=
      cells_in(held.packet.frame_bytes);
  if (cells > long_queue_cells_) note_blame(held.ingress, held.egress, cells);
  Bytes& peak_bytes = port(held.egress).counters().peak_queue_bytes;
  peak_bytes = std::max(peak_bytes, cells * cell_bytes_);
  if (crossbar_) {
    crossbar_->enqueue(slot, now);
  } else {
    push_to_output(slot);
  }
}

void Switch::start_crossings(Picoseconds now) {
  for (const auto [slot, earliest_end_ps] : crossbar_->start_crossings(now)) {
    const HeldPacket& held = pool_[slot];
    // Under cut-through a packet cannot cross faster than it comes down the pipeline.
    const Picoseconds end_ps = std::max(earliest_end_ps, held.tail_ps + pipeline_.latency_ps());
    states_[held.ingress].departure = departure_of(held, end_ps);
    schedule(end_ps, held.ingress, kCrossed);
    push_to_output(slot);
  }
}

void Switch::push_to_output(Slot slot) {
  const HeldPacket& held = pool_[slot];
  const Lane lane = link().lane_of(held.packet);
  queue(held.egress, lane).packets.push(pool_, slot);
  PortState& state = states_[held.egress];
  if (state.backlog == 0) state.next_out = slot;
  state.backlog |= lane_bit(lane);
  touch(held.egress);
}

void Switch::transmit(PortId egress, Picoseconds now) {
  PortState& state = states_[egress];
  Port& output = port(egress);
  state.needs_service = false;
  if (!watchdogs_.empty()) run_watchdogs(egress, now);
  const bool can_read = now >= pipeline_.read_free_at(egress);
  const LaneMask engine_lanes = engine_ ? engine_->waiting(egress) : 0;
  const LaneMask lanes = state.backlog | engine_lanes;
  if (!can_read && lanes != 0) output.wake_at(pipeline_.read_free_at(egress));
  const Lane lane = output.arbitrate(can_read ? lanes : 0, now, [&](Lane waiting) -> Bytes {
    if (is_turn_of_engine(egress, waiting, engine_lanes))
      return engine_->next_frame_bytes(egress, waiting);
    return pool_[queue(egress, waiting).packets.front()].packet.frame_bytes;
  });
  if (lane == kNoLane) return;
  if (is_turn_of_engine(egress, lane, engine_lanes)) return transmit_from_engine(egress, lane, now);
  state.engine_went_last = without(state.engine_went_last, lane_bit(lane));

  HeldPacket held = dequeue(egress, lane, now, true);
  Packet& packet = held.packet;
  if (marker_ && carries_data(packet.opcode) &&
      marker_->should_mark(queue(egress, lane).cells * cell_bytes_, packet.frame_bytes,
                           is_victim(output, lane)) &&
      !packet.congestion_marked) {
    packet.congestion_marked = true;
    ++output.counters().ecn_marks;
  }

  const Picoseconds tail_ps = output.send(packet, lane, now);
  pipeline_.read(egress, packet.frame_bytes, now);
  if (!crossbar_) state.departure = departure_of(held, tail_ps);
  if (!crossbar_ || (state.backlog | engine_lanes) != 0) output.wake_at(tail_ps);
  if (watchdogs_.empty()) return;
  watchdogs_[queue_index(egress, lane)].note_sent();
  run_watchdogs(egress, now);
}

HeldPacket Switch::dequeue(PortId egress, Lane lane, Picoseconds now, bool is_sent) {
  PortState& state = states_[egress];
  OutputQueue& from = queue(egress, lane);
  const Slot slot = from.packets.pop(pool_);
  const HeldPacket held = pool_[slot];
  forget(slot, now, is_sent ? std::optional(egress) : std::nullopt);
  state.next_out = from.packets.front();
  state.routed_bytes -= held.packet.frame_bytes;
  if (from.packets.empty()) state.backlog = without(state.backlog, lane_bit(lane));
  from.cells -= cells_in(held.packet.frame_bytes);
  if (crossbar_) crossbar_->drain(egress, lane, held.packet.frame_bytes);
  return held;
}

/// A port that is itself short of credits only suffers from congestion further on.
bool Switch::is_victim(const Port& output, Lane lane) const {
  return !buffer_ && output.lacks_credit(lane) &&
         !marker_->marks_victims(output.config().far.is_host);
}

void Switch::release(Departure& departure, Picoseconds now) {
  departure.end_ps = kNever;
  const Cells cells = cells_in(departure.frame_bytes);
  cells_held_ -= cells;
  if (!buffer_) {
    port(departure.ingress).release(departure.lane, departure.frame_bytes);
    touch(departure.ingress);
  } else if (buffer_->release({departure.ingress, departure.egress, departure.lane, cells,
                               departure.egress_lane})) {
    request_pause(departure.ingress, departure.lane, false, now);
  }
}

/// Events of one instant put a resume before a pause, so a resume that follows a pause within a
/// cycle is made a picosecond later.
void Switch::request_pause(PortId ingress, Lane priority, bool pause, Picoseconds now) {
  Picoseconds& last_ps = states_[ingress].last_pause_request_ps;
  last_ps = std::max(pipeline_.pause_request_time(now), last_ps + (pause ? 0 : 1));
  schedule(last_ps, ingress, kPauseRequest,
           static_cast<std::uint32_t>(priority << 1) | (pause ? 1 : 0));
}

void Switch::forget(Slot slot, Picoseconds now, std::optional<PortId> egress) {
  const HeldPacket& held = pool_[slot];
  if (now < held.tail_ps) cut_through_[held.ingress] = {held.tail_ps, egress};
  if (!egress) cargo().discard(held.packet);
  pool_.remove(slot);
}

void Switch::touch(PortId id) {
  if (!std::exchange(states_[id].needs_service, true)) ports_to_serve_.push_back(id);
}

}  // namespace weft
