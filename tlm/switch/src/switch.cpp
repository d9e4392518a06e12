#include <weft/sim/actor_turn.hpp>
#include <weft/switch/crossbar_manager.hpp>
#include <weft/switch/switch.hpp>
#include <weft/wire/pkey_tables.hpp>

#include "agent_port.hpp"
#include "lookup_queues.hpp"
#include "queue_watchdogs.hpp"
#include "replicas.hpp"
#include "shared_buffer_manager.hpp"
#include "slice_bandwidth.hpp"

namespace weft {
namespace {

const Counter kDetours("routing.detours", "The packets that UGAL sent on a detour.");
const Counter kCopies(
    "multicast.copies",
    "The copies that switches made: one for each output of a multicast packet, except its first.");

}  // namespace

Switch::Switch(const sc_core::sc_module_name& name, const DeviceContext& context,
               const SwitchConfig& config, const std::vector<PortConfig>& ports,
               const RouteTable& routes)
    : SwitchShell(name, context, config, ports),
      manager_(config.traffic_manager.make({*this, ports, context.seed})),
      shared_buffer_(dynamic_cast<SharedBufferManager*>(manager_.get())),
      crossbar_manager_(dynamic_cast<CrossbarManager*>(manager_.get())),
      arrivals_(port_count()),
      enqueues_(port_count()),
      router_({routes, config.routing, loads(), routing_salt(context.seed, basename())}),
      full_packet_blocks_(link().blocks_in(link().framing.largest_frame_bytes())),
      enforces_pkeys_(config.pkeys != nullptr) {
  if (config.watchdog)
    watchdogs_ = std::make_unique<QueueWatchdogs>(*config.watchdog, *this, *manager_);
  if (config.pipeline.fifo_bytes || config.buffer.read_cells_per_cycle) {
    const BufferPartition partition(config.buffer, config.pipeline, link(), ports);
    if (config.pipeline.fifo_bytes)
      lookup_queues_ = std::make_unique<LookupQueues>(*this, mutable_pipeline(), partition);
    if (config.buffer.write_cells_per_cycle || config.buffer.read_cells_per_cycle)
      bandwidth_ =
          std::make_unique<SliceBandwidth>(config.buffer, partition, config.pipeline.clock);
  }
  if (config.ecn) {
    Random random(context.seed, basename() + std::string(".ecn_marker"));
    if (config.ecn->follows_ports())
      own_ecn_ = std::make_unique<const EcnConfig>(
          config.ecn->for_ports(ports, link(), config.buffer.cell_bytes));
    marker_.replace(
        config.ecn->marker.make({own_ecn_ ? *own_ecn_ : *config.ecn, port_count(), random.bits()}));
  }
  if (routes.has_groups) expect_multicast();
  if (!config.agent_traits.reduces) agent();
  set_flit_passage();
  for (const char* block : config.block_names()) name_block(block);
}

Switch::~Switch() = default;

SwitchAgent& Switch::agent() {
  if (!agent_port_) agent_port_ = std::make_unique<AgentPort>(*this);
  return agent_port_->agent();
}

// Events.

template <class Run>
void Switch::specialise(Run run) {
  const bool has_extras = agent_port_ || watchdogs_ || bandwidth_ || link().lanes_a_priority > 1 ||
                          manager_->has_queue_limits() || watcher() != nullptr ||
                          replicas() != nullptr || enforces_pkeys_;
  const auto run_with = [&](auto& manager) {
    has_extras ? run(manager, std::true_type()) : run(manager, std::false_type());
  };
  if (shared_buffer_ != nullptr) return run_with(*shared_buffer_);
  if (crossbar_manager_ != nullptr) return run_with(*crossbar_manager_);
  run(*manager_, std::true_type());
}

void Switch::on_events(Picoseconds now, const std::vector<Event>& events) {
  specialise([&](auto& manager, auto has_extras) {
    run_together<has_extras()>(manager, EventSpan(events), now);
  });
}

void Switch::take_turn(ActorTurn& turn) {
  specialise([&](auto& manager, auto has_extras) { run_turn<has_extras()>(manager, turn); });
}

template <bool HasExtras, class Manager>
void Switch::run_turn(Manager& manager, ActorTurn& turn) {
  while (turn.advance()) {
    if (turn.events().size() == 1) {
      run_alone<HasExtras>(manager, turn.events().front(), turn.now());
    } else {
      run_together<HasExtras>(manager, turn.events(), turn.now());
    }
  }
}

/// Handles the events of one instant. Memory that becomes free at this instant is freed before any
/// packet that arrives at this instant is admitted.
template <bool HasExtras, class Manager>
void Switch::run_together(Manager& manager, EventSpan events, Picoseconds now) {
  loads().advance(now);
  for (const Event& event : events) {
    if (event.kind() == kPacketArrives) {
      if (receive<HasExtras>(event.argument(), events.size() == 1, now))
        arrivals_.add(event.argument());
    } else if (event.kind() == kLeavesPipeline) {
      enqueues_.add(event.argument());
    } else {
      handle(manager, event);
    }
  }
  if (lookup_queues_ && lookup_queues_->has_due()) look_up_queued(now);
  enqueues_.serve(pool(), [this, &manager, now](Slot slot) {
    enqueue<HasExtras>(manager, slot, now);
    return true;
  });
  arrivals_.serve(
      pool(), [this, &manager, now](Slot slot) { return admit<HasExtras>(manager, slot, now); });
  move_packets<HasExtras>(manager, now);
}

/// The fast path for an instant with a single event, which is the usual case. It needs no arbiter.
template <bool HasExtras, class Manager>
void Switch::run_alone(Manager& manager, const Event& event, Picoseconds now) {
  loads().advance(now);
  const Slot slot = event.argument();
  if (event.kind() == kPacketArrives) {
    if (receive<HasExtras>(slot, true, now)) {
      admit<HasExtras>(manager, slot, now);
    } else {
      return run_together<HasExtras>(manager, {}, now);  // it may be in a lookup queue
    }
  } else if (event.kind() == kLeavesPipeline) {
    note_step();
    if (HasExtras && pool()[slot].reserve == EgressReserve::kCopy) {
      enqueue_copies(slot, now);
    } else if (!HasExtras || !manager.has_queue_limits() || manager.keep_to_limit(slot, now)) {
      manager.count_queued(slot);
      manager.enqueue_alone(slot, now);
    }
  } else if (event.kind() == kLookupDue) {
    return run_together<HasExtras>(manager, {&event, &event + 1}, now);
  } else {
    handle(manager, event);
  }
  move_packets<HasExtras>(manager, now);
}

template <bool HasExtras, class Manager>
void Switch::move_packets(Manager& manager, Picoseconds now) {
  do {
    if (manager.has_work()) manager.advance(now);
    serve_active_ports([&](PortId id) { transmit<HasExtras>(manager, id, now); });
  } while (manager.has_work());
}

template <class Manager>
void Switch::handle(Manager& manager, const Event& event) {
  const PortId id = event.port();
  if (event.kind() == kWake) {
    manager.on_wake(id, event.time());
    activate(id);
  } else if (event.kind() == kManagerDue) {
    manager.on_timer(id, event.argument(), event.time());
  } else if (event.kind() < kFirstDeviceEvent) {
    port(id).handle(event);
    loads().note_change(id);
    activate(id);
  } else {
    handle_rare(event);
  }
}

void Switch::handle_rare(const Event& event) {
  const PortId id = event.port();
  if (event.kind() == kPauseRequest) {
    apply_pause_request(event);
  } else if (event.kind() == kWatchdogDue) {
    watchdogs_->on_timer(id, event.time());
  } else if (event.kind() == kReachesAgent) {
    return hand_to_agent(event.argument(), event.time());
  } else if (event.kind() == kLookupDue) {
    return lookup_queues_->on_timer(static_cast<PipelineId>(event.argument()), event.time());
  } else if (event.kind() == kPolicyDue) {
    return manager_->on_policy_due(event.argument(), event.time());
  } else {
    return agent_port_->agent().on_timer(id, event.argument(), event.time());
  }
  activate(id);
}

// Ingress.

/// Takes in a packet, and returns true if it has been routed. `is_alone` is true if this is the
/// only event of the instant.
template <bool HasExtras>
bool Switch::receive(Slot slot, bool is_alone, Picoseconds now) {
  Descriptor& descriptor = pool()[slot];
  const PortId id = descriptor.ingress;
  const Lane lane = descriptor.ingress_lane = descriptor.egress_lane =
      link().lane_of(descriptor.packet);
  Port& ingress = port(id);
  const bool is_taken = ingress.accept(descriptor, lane, now);
  if (ingress.may_owe_frame()) activate(id);
  if (!is_taken) {
    take(slot, now);
  } else if (HasExtras && watchdogs_ && watchdogs_->blocks_ingress(id, lane)) {
    ++ingress.counters().watchdog_ingress_drops;
    refuse(slot, DropCause::kWatchdog, now);
  } else if (!lookup_queues_ || (is_alone && lookup_queues_->starts_at_once(id, now))) {
    return look_up<HasExtras>(slot, now);
  } else {
    queue_for_lookup(slot, now);
  }
  return false;
}

void Switch::queue_for_lookup(Slot slot, Picoseconds now) {
  if (!lookup_queues_->push(slot, now)) refuse(slot, DropCause::kLookup, now);
}

/// A refused packet may return credits. Its ingress port is activated so that it sends them.
void Switch::look_up_queued(Picoseconds now) {
  for (const Slot slot : lookup_queues_->take_due(now)) {
    if (const PortId ingress = pool()[slot].ingress; port(ingress).is_metered()) activate(ingress);
    note_step();
    if (look_up<true>(slot, now)) arrivals_.add(slot);
  }
}

/// Drops a packet that has not been admitted, and returns any credits that it holds.
void Switch::refuse(Slot slot, DropCause cause, Picoseconds now) {
  const BufferClaim claim = BufferClaim::of(pool()[slot]);
  port(claim.ingress).release(claim.ingress_lane, claim.frame_bytes);
  count_drop(claim.ingress, take(slot, now), cause);
}

/// Routes a packet, and returns false if it has been dropped. A packet for the agent uses its
/// ingress port as its egress, since any reply leaves by that port.
template <bool HasExtras>
bool Switch::look_up(Slot slot, Picoseconds now) {
  Descriptor& descriptor = pool()[slot];
  const Packet& packet = descriptor.packet;
  const bool is_for_agent = HasExtras && agent_port_ && agent_port_->agent().claims(packet);
  if (HasExtras && !is_for_agent && is_multicast(packet.destination))
    return look_up_group(slot, now);
  const auto [egress, was_chosen] = is_for_agent ? Router::Route{descriptor.ingress, false}
                                                 : router_.route(packet, descriptor.ingress, now);
  if (egress >= port_count()) {
    if (egress != Router::kNoRoute)
      throw std::out_of_range("a routing policy chose a port that its switch lacks");
    refuse(slot, DropCause::kNoRoute, now);
    return false;
  }
  if (HasExtras && enforces_pkeys_ && !is_for_agent && port(egress).config().far.is_host &&
      !config().pkeys->admits(packet.destination, packet.pkey())) {
    refuse(slot, DropCause::kPkey, now);
    return false;
  }
  loads().add_routed(egress, packet.frame_bytes);
  if (was_chosen) ++port(egress).counters().route_choices;
  descriptor.egress = egress;
  descriptor.is_for_agent = is_for_agent;
  if (HasExtras && link().lanes_a_priority > 1 && !is_for_agent) step_lane(descriptor, was_chosen);
  return true;
}

void Switch::step_lane(Descriptor& descriptor, bool was_chosen) {
  Packet& packet = descriptor.packet;
  detours_ +=
      was_chosen && router_.starts_detour(packet, descriptor.ingress, descriptor.egress) ? 1 : 0;
  if (!link().is_lossless(descriptor.ingress_lane)) return;
  const LaneRule& rule = router_.table().lane_rule;
  const int step =
      !rule || port(descriptor.egress).config().far.is_host
          ? 0
          : rule({packet.destination, descriptor.ingress, descriptor.egress, packet.lane_step});
  // A long path around failed links may need more lanes than there are, so the step is clamped.
  packet.lane_step = static_cast<unsigned>(std::clamp(step, 0, link().lanes_a_priority - 1)) & 3U;
  descriptor.egress_lane = link().lane_of(packet);
}

template <bool HasExtras, class Manager>
bool Switch::admit(Manager& manager, Slot slot, Picoseconds now) {
  note_step();
  if (HasExtras && is_multicast(pool()[slot].packet.destination) && !pool()[slot].is_for_agent)
    return replicate(slot, now);
  if (!manager.admit(slot, now)) return false;
  const Descriptor& descriptor = pool()[slot];
  if (HasExtras && bandwidth_) schedule_write(descriptor, now);
  if (HasExtras && link().framing.flits && holds_for_tail(slot, descriptor.egress, now))
    return true;
  const Picoseconds ready_ps =
      mutable_pipeline().pass(descriptor.ingress, descriptor.egress, descriptor.packet.frame_bytes,
                              descriptor.head_ps, descriptor.tail_ps, now);
  if (HasExtras && watcher() != nullptr) watcher()->on_admit(descriptor, ready_ps);
  if (HasExtras && descriptor.is_for_agent) {
    schedule(std::max(ready_ps, descriptor.tail_ps), descriptor.ingress, kReachesAgent, slot);
  } else if (ready_ps == now) {
    enqueue<HasExtras>(manager, slot, now);
  } else {
    schedule(ready_ps, descriptor.ingress, kLeavesPipeline, slot);
  }
  return true;
}

void Switch::schedule_write(const Descriptor& descriptor, Picoseconds now) {
  if (!config().buffer.write_cells_per_cycle) return;
  mutable_pipeline()
      .lookups(pipeline().pipeline_of(descriptor.ingress))
      .stall_until(bandwidth_->write(descriptor.ingress, descriptor.packet.frame_bytes, now));
}

template <bool HasExtras, class Manager>
void Switch::enqueue(Manager& manager, Slot slot, Picoseconds now) {
  note_step();
  if (HasExtras && pool()[slot].reserve == EgressReserve::kCopy) return enqueue_copies(slot, now);
  if (HasExtras && manager.has_queue_limits() && !manager.keep_to_limit(slot, now)) return;
  manager.count_queued(slot);
  manager.enqueue(slot, now);
}

void Switch::hand_to_agent(Slot slot, Picoseconds now) {
  const BufferClaim claim = BufferClaim::of(pool()[slot]);
  note_step();
  loads().add_routed(claim.egress, -claim.frame_bytes);
  manager_->release(claim, now);
  agent_port_->receive(take(slot, now), claim.ingress, now);
}

// Egress.

template <bool HasExtras, class Manager>
void Switch::transmit(Manager& manager, PortId egress, Picoseconds now) {
  Port& output = port(egress);
  const OutputQueues& queues = manager.queues();
  if (HasExtras && watchdogs_) watchdogs_->run(egress, now);
  const bool has_agent = HasExtras && agent_port_;
  const LaneMask agent_lanes = has_agent ? agent_port_->agent().waiting(egress) : 0;
  const LaneMask lanes = queues.backlog(egress) | agent_lanes;
  if (lanes == 0 && output.is_idle()) return;
  if (!output.is_metered()) loads().note_change(egress);  // even a pause frame adds to the load

  const bool can_read = lanes == 0 || now >= pipeline().read_free_at(egress);
  if (!can_read) output.wake_at(std::max(pipeline().read_free_at(egress), output.free_at()));
  const LaneMask agent_turns =
      agent_lanes == 0 ? 0 : agent_port_->lanes_won(egress, agent_lanes, queues.backlog(egress));
  const Lane lane = output.arbitrate(
      can_read ? lanes : 0, now, [this, egress, of_agent = agent_turns, &queues](Lane waiting) {
        if (HasExtras && has_lane(of_agent, waiting))
          return agent_port_->agent().head(egress, waiting);
        return HeadPacket{queues.head(egress, waiting).frame_bytes, &queues.head(egress, waiting)};
      });
  if (lane == kNoLane) return;
  if (has_lane(agent_turns, lane)) return transmit_from_agent(egress, lane, now);
  if (has_agent) agent_port_->note_queue_went(egress, lane);

  const Slot slot = manager.dequeue(egress, lane);
  Descriptor& descriptor = pool()[slot];
  const BufferClaim claim = BufferClaim::of(descriptor);
  loads().add_routed(egress, -claim.frame_bytes);
  if (marker_) mark(descriptor, now);
  if (HasExtras && claim.reserve == EgressReserve::kCopy) replicas()->note_sent(descriptor);
  note_departure(descriptor, now, egress);
  mutable_pipeline().read(egress, claim.frame_bytes, now);
  const Picoseconds tail_ps = HasExtras && output.has_flits()
                                  ? forward_flits(slot, egress, lane, now)
                                  : output.forward(slot, lane, now);
  if (HasExtras && bandwidth_) schedule_read(claim, now);
  manager.on_transmit(claim, tail_ps);
  if ((queues.backlog(egress) | agent_lanes) != 0) output.wake_at(tail_ps);
  if (HasExtras && watchdogs_) watchdogs_->note_sent(egress, lane, now);
}

void Switch::schedule_read(BufferClaim claim, Picoseconds now) {
  mutable_pipeline().hold_reads(claim.egress,
                                bandwidth_->read(claim.ingress, claim.frame_bytes, now));
}

void Switch::transmit_from_agent(PortId egress, Lane lane, Picoseconds now) {
  Packet packet = agent_port_->emit(egress, lane, now);
  mutable_pipeline().read(egress, packet.frame_bytes, now);
  const Picoseconds tail_ps = port(egress).send(std::move(packet), lane, now);
  loads().note_change(egress);
  if ((manager_->queues().backlog(egress) | agent_port_->agent().waiting(egress)) != 0)
    port(egress).wake_at(tail_ps);
}

/// A port that is short of credits is a victim: the congestion is further downstream.
void Switch::mark(Descriptor& descriptor, Picoseconds now) {
  Packet& packet = descriptor.packet;
  if (!carries_data(packet.opcode)) return;
  Port& output = port(descriptor.egress);
  const Lane lane = descriptor.egress_lane;
  const bool is_victim = output.is_metered() &&
                         !config().ecn->marks_victims(output.config().far.is_host) &&
                         output.flow_control().credits(lane) < full_packet_blocks_;
  const MarkRequest request{packet,    manager_->queue_bytes(descriptor.egress, lane),
                            is_victim, descriptor.egress,
                            lane,      now};
  const bool marks = marker_.visit([&](auto& marker) {
    marker.annotate(packet, request, output);
    return marker.should_mark(request);
  });
  if (!marks || packet.congestion_marked) return;
  packet.congestion_marked = true;
  ++output.counters().ecn_marks;
}

// Snapshots.

DeviceSnapshot Switch::snapshot(const BlockReport& report) const {
  DeviceSnapshot snapshot = Device::snapshot(report);
  manager_->add_to(snapshot, report);
  if (agent_port_) agent_port_->add_to(snapshot, report);
  if (marker_) marker_->report(report);
  pipeline().report(report);
  if (bandwidth_) bandwidth_->report(report);
  router_.policy().report(report);
  report.add(kDetours, detours_);
  report.add(kCopies, copies_made_);
  snapshot.packets.made += copies_made_;
  return snapshot;
}

LaneSnapshot Switch::lane_snapshot(PortId id, Lane lane) const {
  LaneSnapshot snapshot = Device::lane_snapshot(id, lane);
  manager_->add_to(snapshot, id, lane);
  return snapshot;
}

}  // namespace weft
