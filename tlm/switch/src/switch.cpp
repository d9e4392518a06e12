#include <algorithm>
#include <stdexcept>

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
      states_(ports.size()),
      queues_(ports.size() * static_cast<std::size_t>(context.link.qos.lanes)),
      next_sample_ps_(config.routing.sample_period_ps > 0 ? 0 : kNever),
      cell_bytes_(static_cast<std::uint32_t>(config.buffer.cell_bytes)),
      long_queue_cells_(3 * config.buffer.cells_in(context.link.framing.largest_frame_bytes())),
      watchdogs_(config.watchdog ? queues_.size() : 0),
      cut_through_(ports.size()),
      arrivals_(port_count()),
      enqueues_(port_count()),
      router_("router",
              RouterContext{routes, config.routing, *this, routing_salt(context.seed, basename())}),
      pipeline_("pipeline", config.pipeline, rates_of(ports)),
      config_(config),
      sampled_levels_(config.routing.sample_period_ps > 0 ? ports.size() : 0),
      watchdog_alarms_(config.watchdog ? ports.size() : 0) {
  for (PortId id = 0; config.pipeline.cut_through && id < port_count(); ++id)
    port(id).cut_through();
  if (!link().uses_credits()) {
    buffer_ =
        std::make_unique<Named<Mmu>>("ingress_buffer", config.buffer,
                                     BufferPartition(config.buffer, config.pipeline, link(), ports),
                                     link().pfc_priorities, port_count());
  }
  if (config.crossbar) {
    crossbar_ = std::make_unique<Named<Crossbar>>("crossbar", *config.crossbar, link(),
                                                  rates_of(ports), pool());
  }
  if (config.ecn) {
    Random random(context.seed, basename() + std::string(".ecn_marker"));
    marker_ = std::make_unique<Named<EcnMarker>>("ecn_marker", *config.ecn,
                                                 static_cast<std::uint32_t>(random.bits()));
  }
}

void Switch::on_abort(PortId port, Slot slot, Picoseconds tail_ps) {
  const CutThrough& gone = cut_through_[port];
  if (gone.tail_ps != tail_ps) {
    pool()[slot].packet.is_corrupt = true;
  } else if (gone.egress != kNoPort) {
    this->port(gone.egress).abort(wheel().now());
  }
}

/// Whatever ends at this instant is freed before anything that arrives at it is admitted.
[[gnu::flatten]] void Switch::on_events(Picoseconds now, const std::vector<Event>& events) {
  if (now >= next_sample_ps_) sample_loads(now);
  for (const Event& event : events) handle(event);
  enqueues_.serve(pool(), [this, now](Slot slot) {
    enqueue(slot, now);
    return true;
  });
  arrivals_.serve(pool(), [this, now](Slot slot) { return admit(slot, now); });
  do {
    if (crossbar_ && crossbar_->may_start()) start_crossings(now);
    serve_ports(now);
  } while (crossbar_ && crossbar_->may_start());
}

void Switch::handle(const Event& event) {
  if (event.kind() == kPacketArrives) {
    receive(event.argument(), event.time());
  } else if (event.kind() == kWake) {
    Departure& departure = states_[event.port()].departure;
    if (!crossbar_ && departure.end_ps <= event.time()) release(departure, event.time());
    mark_active(event.port());
  } else if (event.kind() == kLeavesPipeline) {
    enqueues_.add(event.argument());
  } else {
    handle_other(event);
  }
}

[[gnu::flatten]] void Switch::handle_other(const Event& event) {
  const PortId id = event.port();
  switch (event.kind()) {
    case kCrossed:
      crossbar_->finish(id, event.time());
      release(states_[id].departure, event.time());
      break;
    case kPauseRequest:
      port(id).request_pause(static_cast<Lane>(event.argument() >> 1), (event.argument() & 1) != 0);
      mark_active(id);
      break;
    case kWatchdogDue:
      watchdog_alarms_[id].ring(event.time());
      mark_active(id);
      break;
    case kReachesEngine:
      hand_to_engine(event.argument(), event.time());
      break;
    case kEngineDue:
      engine_->wake(id, event.argument(), event.time());
      break;
    default:
      port(id).handle(event);
      note_load_change(id);
      mark_active(id);
  }
}

/// Under cut-through the CRC comes too late to stop a packet, which is then sent on spoilt.
void Switch::receive(Slot slot, Picoseconds now) {
  HeldPacket& held = pool()[slot];
  Port& ingress = port(held.ingress);
  held.packet.arrival_lane = link().lane_of(held.packet);
  if (held.packet.is_corrupt && now >= held.tail_ps)
    return drop(slot, held.ingress, DropCause::kLinkLoss, now);
  if (!ingress.accept(held.packet, held.packet.arrival_lane))
    return drop(slot, held.ingress, DropCause::kCreditOverrun, now);
  if (!buffer_) mark_active(held.ingress);
  if (!watchdogs_.empty() && drop_if_stormed(slot, now)) return;
  if (route(held, now)) return arrivals_.add(slot);
  ingress.release(held.packet.arrival_lane, held.packet.frame_bytes);
  drop(slot, held.ingress, DropCause::kNoRoute, now);
}

bool Switch::route(HeldPacket& held, Picoseconds now) {
  const Packet& packet = held.packet;
  const bool is_for_engine = packet.destination == kReductionEngine;
  // The engine's results go back by the same port.
  const auto [egress, was_chosen] =
      is_for_engine ? Router::Route{held.ingress, false} : router_.route(packet, held.ingress, now);
  if (egress == Router::kNoRoute) return false;
  if (egress >= port_count())
    throw std::out_of_range("a routing policy chose a port that its switch lacks");
  held.egress = egress;
  states_[egress].routed_bytes += packet.frame_bytes;
  note_load_change(egress);
  port(egress).counters().route_choices += was_chosen ? 1 : 0;
  if (link().lanes_per_priority > 1 && !is_for_engine) step_lane(held, was_chosen);
  lanes_used_ |= lane_bit(packet.arrival_lane);
  return true;
}

void Switch::step_lane(HeldPacket& held, bool was_chosen) {
  Packet& packet = held.packet;
  const PortId egress = held.egress;
  if (was_chosen && router_.table().port_kinds[held.ingress] == PortKind::kHost) {
    const PortGroup& shortest = router_.table().group_to(packet.destination);
    detours_ += std::find(shortest.begin(), shortest.end(), egress) == shortest.end() ? 1 : 0;
  }
  // Only the long ways round failed links run out of lanes.
  const int step = std::min(router_.lane_step(packet.lane_step, held.ingress, egress),
                            link().lanes_per_priority - 1);
  if (link().is_lossless(held.packet.arrival_lane))
    packet.lane_step = static_cast<unsigned>(step) & 3U;
  lanes_used_ |= lane_bit(link().lane_of(packet));
}

bool Switch::admit(Slot slot, Picoseconds now) {
  HeldPacket& held = pool()[slot];
  const Cells cells = cells_in(held.packet.frame_bytes);
  ++steps_taken_;
  if (buffer_) {
    const auto [refusal, starts_pause] = buffer_->admit(
        {held.ingress, held.egress, held.packet.arrival_lane, cells, link().lane_of(held.packet)});
    if (starts_pause) request_pause(held.ingress, held.packet.arrival_lane, true, now);
    if (refusal) {
      states_[held.egress].routed_bytes -= held.packet.frame_bytes;
      drop(slot, refusal == DropCause::kEgressThreshold ? held.egress : held.ingress, *refusal,
           now);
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
  const HeldPacket& held = pool()[slot];
  ++steps_taken_;
  const Cells cells = queue(held.egress, link().lane_of(held.packet)).cells +=
      cells_in(held.packet.frame_bytes);
  if (cells > long_queue_cells_) note_blame(held.ingress, held.egress, cells);
  Bytes& peak_bytes = port(held.egress).counters().peak_queue_bytes;
  peak_bytes = std::max(peak_bytes, bytes_in(cells, cell_bytes_));
  if (crossbar_) {
    crossbar_->enqueue(slot, now);
  } else {
    push_to_output(slot);
  }
}

[[gnu::flatten]] void Switch::start_crossings(Picoseconds now) {
  for (const auto [slot, earliest_end_ps] : crossbar_->start_crossings(now)) {
    const HeldPacket& held = pool()[slot];
    // Under cut-through a packet cannot cross faster than it comes down the pipeline.
    const Picoseconds end_ps = std::max(earliest_end_ps, held.tail_ps + pipeline_.latency_ps());
    states_[held.ingress].departure = departure_of(held, end_ps);
    schedule(end_ps, held.ingress, kCrossed);
    push_to_output(slot);
  }
}

void Switch::push_to_output(Slot slot) {
  const HeldPacket& held = pool()[slot];
  const Lane lane = link().lane_of(held.packet);
  queue(held.egress, lane).packets.push(pool(), slot);
  PortState& state = states_[held.egress];
  if (state.backlog == 0) state.next_out = slot;
  state.backlog |= lane_bit(lane);
  mark_active(held.egress);
}

/// A discard frees memory, which can add a port to the list.
void Switch::serve_ports(Picoseconds now) {
  while (first_to_serve_ != kNoPort) {
    const PortId id = first_to_serve_;
    first_to_serve_ = std::exchange(states_[id].next_to_serve, kNoPort);
    states_[id].needs_service = false;
    transmit(id, now);
  }
}

void Switch::transmit(PortId egress, Picoseconds now) {
  PortState& state = states_[egress];
  Port& output = port(egress);
  if (!watchdogs_.empty()) run_watchdogs(egress, now);
  const LaneMask engine_lanes = engine_ ? engine_->waiting(egress) : 0;
  const LaneMask lanes = state.backlog | engine_lanes;
  if (lanes == 0 && output.is_idle()) return;
  if (buffer_) note_load_change(egress);  // even a pause frame counts
  const bool can_read = now >= pipeline_.read_free_at(egress);
  if (!can_read && lanes != 0) output.wake_at(pipeline_.read_free_at(egress));
  const Lane lane = output.arbitrate(can_read ? lanes : 0, now, [&](Lane waiting) -> Bytes {
    if (is_turn_of_engine(egress, waiting, engine_lanes))
      return engine_->next_frame_bytes(egress, waiting);
    return pool()[queue(egress, waiting).packets.front()].packet.frame_bytes;
  });
  if (lane == kNoLane) return;
  if (is_turn_of_engine(egress, lane, engine_lanes)) return transmit_from_engine(egress, lane, now);
  state.engine_went_last = without(state.engine_went_last, lane_bit(lane));

  const Slot slot = dequeue(egress, lane);
  HeldPacket& held = pool()[slot];
  if (marker_ && carries_data(held.packet.opcode)) mark(held.packet, egress, lane);
  pipeline_.read(egress, held.packet.frame_bytes, now);
  if (!crossbar_) state.departure = departure_of(held, kNever);
  free_slot(slot, now, egress);
  const Picoseconds tail_ps = output.send(held.packet, lane, now);
  if (!crossbar_) state.departure.end_ps = tail_ps;
  if (!crossbar_ || (state.backlog | engine_lanes) != 0) output.wake_at(tail_ps);
  if (watchdogs_.empty()) return;
  watchdogs_[queue_index(egress, lane)].note_sent();
  run_watchdogs(egress, now);
}

void Switch::mark(Packet& packet, PortId egress, Lane lane) {
  Port& output = port(egress);
  if (marker_->should_mark(queue_bytes(egress, lane), packet.frame_bytes,
                           is_victim(output, lane)) &&
      !packet.congestion_marked) {
    packet.congestion_marked = true;
    ++output.counters().ecn_marks;
  }
}

Slot Switch::dequeue(PortId egress, Lane lane) {
  PortState& state = states_[egress];
  OutputQueue& from = queue(egress, lane);
  const Slot slot = from.packets.pop(pool());
  const HeldPacket& held = pool()[slot];
  state.next_out = from.packets.front();
  pool().prefetch_slot(state.next_out);
  state.routed_bytes -= held.packet.frame_bytes;
  note_load_change(egress);
  if (from.packets.empty()) state.backlog = without(state.backlog, lane_bit(lane));
  from.cells -= cells_in(held.packet.frame_bytes);
  if (crossbar_) crossbar_->drain(egress, lane, held.packet.frame_bytes);
  return slot;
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
    mark_active(departure.ingress);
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

void Switch::drop(Slot slot, PortId place, DropCause cause, Picoseconds now) {
  port(place).counters().count_drop(cause);
  if (pool()[slot].packet.opcode == Opcode::kCnp)
    ++notices_dropped_[static_cast<std::size_t>(cause)];
  cargo().discard(pool()[slot].packet);
  free_slot(slot, now);
}

void Switch::free_slot(Slot slot, Picoseconds now, PortId egress) {
  const HeldPacket& held = pool()[slot];
  if (now < held.tail_ps) cut_through_[held.ingress] = {held.tail_ps, egress};
  ++packets_gone_;
  pool().remove(slot);
}

void Switch::mark_active(PortId id) {
  if (std::exchange(states_[id].needs_service, true)) return;
  (first_to_serve_ == kNoPort ? first_to_serve_ : states_[last_to_serve_].next_to_serve) = id;
  last_to_serve_ = id;
}

Picoseconds min_link_latency_ps(const std::vector<std::unique_ptr<Switch>>& switches) {
  Picoseconds min_ps = kSecond;
  for (const auto& device : switches) {
    for (PortId id = 0; id < device->port_count(); ++id) {
      const PortConfig& config = device->port(id).config();
      min_ps = std::min({min_ps, config.latency_in_ps(), config.latency_out_ps()});
    }
  }
  return min_ps;
}

}  // namespace weft
