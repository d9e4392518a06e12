#include <weft/switch/crossbar_manager.hpp>
#include <weft/switch/switch.hpp>

#include "agent_port.hpp"
#include "lookup_queues.hpp"
#include "queue_watchdogs.hpp"
#include "shared_buffer_manager.hpp"
#include "slice_bandwidth.hpp"

namespace weft {
namespace {

const Counter kDetours("routing.detours", "Packets that UGAL sent the long way.");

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
      full_packet_blocks_(link().blocks_in(link().framing.largest_frame_bytes())) {
  if (config.watchdog)
    watchdogs_ = std::make_unique<QueueWatchdogs>(*config.watchdog, *this, *manager_);
  if (config.pipeline.fifo_bytes || config.buffer.read_cells_per_cycle) {
    const BufferPartition ledger(config.buffer, config.pipeline, link(), ports);
    if (config.pipeline.fifo_bytes)
      lookup_queues_ = std::make_unique<LookupQueues>(*this, mutable_pipeline(), ledger);
    if (config.buffer.write_cells_per_cycle || config.buffer.read_cells_per_cycle)
      bandwidth_ = std::make_unique<SliceBandwidth>(config.buffer, ledger, config.pipeline.clock);
  }
  if (config.ecn) {
    Random random(context.seed, basename() + std::string(".ecn_marker"));
    marker_.replace(config.ecn->marker.make({*config.ecn, port_count(), random.bits()}));
  }
  if (!config.agent_traits.reduces) agent();
  for (const char* block : config.block_names()) name_block(block);
}

Switch::~Switch() = default;

SwitchAgent& Switch::agent() {
  if (!agent_port_) agent_port_ = std::make_unique<AgentPort>(*this);
  return agent_port_->agent();
}

// Events.

void Switch::on_events(Picoseconds now, const std::vector<Event>& events) {
  if (shared_buffer_ != nullptr) return run(now, events, *shared_buffer_);
  if (crossbar_manager_ != nullptr) return run(now, events, *crossbar_manager_);
  run(now, events, *manager_);
}

/// Whatever ends at this instant is freed before anything that arrives at it is admitted.
template <class Manager>
void Switch::run(Picoseconds now, const std::vector<Event>& events, Manager& manager) {
  loads().advance(now);
  for (const Event& event : events) {
    if (event.kind() == kPacketArrives) {
      receive(event.argument(), events.size() == 1, now);
    } else if (event.kind() == kWake) {
      manager.on_wake(event.port(), now);
      activate(event.port());
    } else if (event.kind() == kLeavesPipeline) {
      enqueues_.add(event.argument());
    } else if (event.kind() == kManagerDue) {
      manager.on_timer(event.port(), event.argument(), now);
    } else {
      handle(event);
    }
  }
  if (lookup_queues_ && lookup_queues_->has_due()) look_up_queued(now);
  enqueues_.serve(pool(), [this, &manager, now](Slot slot) {
    enqueue(manager, slot, now);
    return true;
  });
  arrivals_.serve(pool(), [this, &manager, now](Slot slot) { return admit(manager, slot, now); });
  do {
    if (manager.has_work()) manager.advance(now);
    serve_active_ports([&](PortId id) {
      agent_port_ ? transmit<true>(manager, id, now) : transmit<false>(manager, id, now);
    });
  } while (manager.has_work());
}

[[gnu::flatten]] void Switch::handle(const Event& event) {
  const PortId id = event.port();
  if (event.kind() < kFirstDeviceEvent) {
    port(id).handle(event);
    loads().note_change(id);
  } else if (event.kind() == kPauseRequest) {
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

// The way in.

void Switch::receive(Slot slot, bool is_alone, Picoseconds now) {
  Descriptor& descriptor = pool()[slot];
  Port& ingress = port(descriptor.ingress);
  descriptor.ingress_lane = descriptor.egress_lane = link().lane_of(descriptor.packet);
  const bool is_taken = ingress.accept(descriptor, descriptor.ingress_lane, now);
  if (ingress.may_owe_frame()) activate(descriptor.ingress);
  if (!is_taken) {
    take(slot, now);
  } else if (watchdogs_ &&
             watchdogs_->blocks_ingress(descriptor.ingress, descriptor.ingress_lane)) {
    ++ingress.counters().watchdog_ingress_drops;
    refuse(slot, DropCause::kWatchdog, now);
  } else if (!lookup_queues_ || !queue_for_lookup(slot, is_alone, now)) {
    look_up(slot, now);
  }
}

/// Returns false if the packet's lookup starts at once. It `is_alone` if nothing else happens now.
bool Switch::queue_for_lookup(Slot slot, bool is_alone, Picoseconds now) {
  if (is_alone && lookup_queues_->starts_at_once(pool()[slot].ingress, now)) return false;
  if (!lookup_queues_->push(slot, now)) refuse(slot, DropCause::kLookup, now);
  return true;
}

/// A packet that is refused may give credits back, which its port then has to send.
void Switch::look_up_queued(Picoseconds now) {
  for (const Slot slot : lookup_queues_->take_due(now)) {
    if (const PortId ingress = pool()[slot].ingress; port(ingress).is_metered()) activate(ingress);
    note_step();
    look_up(slot, now);
  }
}

void Switch::look_up(Slot slot, Picoseconds now) {
  if (route(pool()[slot], now)) {
    arrivals_.add(slot);
  } else {
    refuse(slot, DropCause::kNoRoute, now);
  }
}

/// Drops a packet that has its credits, and nothing else.
void Switch::refuse(Slot slot, DropCause cause, Picoseconds now) {
  const BufferClaim claim = BufferClaim::of(pool()[slot]);
  port(claim.ingress).release(claim.ingress_lane, claim.frame_bytes);
  count_drop(claim.ingress, take(slot, now), cause);
}

/// A packet for the agent counts against its own port, by which any answer goes back.
bool Switch::route(Descriptor& descriptor, Picoseconds now) {
  const Packet& packet = descriptor.packet;
  descriptor.is_for_agent = agent_port_ && agent_port_->agent().claims(packet);
  const auto [egress, was_chosen] = descriptor.is_for_agent
                                        ? Router::Route{descriptor.ingress, false}
                                        : router_.route(packet, descriptor.ingress, now);
  if (egress == Router::kNoRoute) return false;
  if (egress >= port_count())
    throw std::out_of_range("a routing policy chose a port that its switch lacks");

  descriptor.egress = egress;
  loads().add_routed(egress, packet.frame_bytes);
  port(egress).counters().route_choices += was_chosen ? 1 : 0;
  if (link().lanes_a_priority > 1 && !descriptor.is_for_agent) step_lane(descriptor, was_chosen);
  return true;
}

void Switch::step_lane(Descriptor& descriptor, bool was_chosen) {
  Packet& packet = descriptor.packet;
  detours_ +=
      was_chosen && router_.starts_detour(packet, descriptor.ingress, descriptor.egress) ? 1 : 0;
  if (!link().is_lossless(descriptor.ingress_lane)) return;
  // Only the long ways round failed links run out of lanes.
  const int step =
      std::min(router_.lane_step(packet.lane_step, descriptor.ingress, descriptor.egress),
               link().lanes_a_priority - 1);
  packet.lane_step = static_cast<unsigned>(step) & 3U;
  descriptor.egress_lane = link().lane_of(packet);
}

template <class Manager>
bool Switch::admit(Manager& manager, Slot slot, Picoseconds now) {
  note_step();
  if (!manager.admit(slot, now)) return false;
  const Descriptor& descriptor = pool()[slot];
  if (bandwidth_) book_write(descriptor, now);
  const Picoseconds ready_ps =
      mutable_pipeline().pass(descriptor.ingress, descriptor.egress, descriptor.packet.frame_bytes,
                              descriptor.head_ps, descriptor.tail_ps, now);
  if (descriptor.is_for_agent) {
    schedule(std::max(ready_ps, descriptor.tail_ps), descriptor.ingress, kReachesAgent, slot);
  } else if (ready_ps == now) {
    enqueue(manager, slot, now);
  } else {
    schedule(ready_ps, descriptor.ingress, kLeavesPipeline, slot);
  }
  return true;
}

void Switch::book_write(const Descriptor& descriptor, Picoseconds now) {
  if (!config().buffer.write_cells_per_cycle) return;
  mutable_pipeline()
      .lookups(pipeline().pipeline_of(descriptor.ingress))
      .stall_until(bandwidth_->write(descriptor.ingress, descriptor.packet.frame_bytes, now));
}

template <class Manager>
void Switch::enqueue(Manager& manager, Slot slot, Picoseconds now) {
  note_step();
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

// The way out.

template <bool HasAgent, class Manager>
void Switch::transmit(Manager& manager, PortId egress, Picoseconds now) {
  Port& output = port(egress);
  const OutputQueues& queues = manager.queues();
  if (watchdogs_) watchdogs_->run(egress, now);
  const LaneMask agent_lanes = HasAgent ? agent_port_->agent().waiting(egress) : 0;
  const LaneMask lanes = queues.backlog(egress) | agent_lanes;
  if (lanes == 0 && output.is_idle()) return;
  if (!output.is_metered()) loads().note_change(egress);  // even a pause frame counts

  const bool can_read = now >= pipeline().read_free_at(egress);
  if (!can_read && lanes != 0) output.wake_at(pipeline().read_free_at(egress));
  const LaneMask agent_turns =
      agent_lanes == 0 ? 0 : agent_port_->lanes_won(egress, agent_lanes, queues.backlog(egress));
  const Lane lane = output.arbitrate(
      can_read ? lanes : 0, now, [this, egress, of_agent = agent_turns, &queues](Lane waiting) {
        if (has_lane(of_agent, waiting)) return agent_port_->agent().head(egress, waiting);
        return HeadPacket{queues.head(egress, waiting).frame_bytes, &queues.head(egress, waiting)};
      });
  if (lane == kNoLane) return;
  if (has_lane(agent_turns, lane)) return transmit_from_agent(egress, lane, now);
  if (HasAgent) agent_port_->note_queue_went(egress, lane);

  const Slot slot = manager.dequeue(egress, lane);
  const BufferClaim claim = BufferClaim::of(pool()[slot]);
  loads().add_routed(egress, -claim.frame_bytes);
  if (marker_) mark(pool()[slot], now);
  const Picoseconds tail_ps = send(take(slot, now, egress), egress, lane, now);
  if (bandwidth_) book_read(claim, now);
  manager.on_transmit(claim, tail_ps);
  if ((queues.backlog(egress) | agent_lanes) != 0) output.wake_at(tail_ps);
  if (watchdogs_) watchdogs_->note_sent(egress, lane, now);
}

void Switch::book_read(BufferClaim claim, Picoseconds now) {
  mutable_pipeline().hold_reads(claim.egress,
                                bandwidth_->read(claim.ingress, claim.frame_bytes, now));
}

void Switch::transmit_from_agent(PortId egress, Lane lane, Picoseconds now) {
  const Picoseconds tail_ps = send(agent_port_->emit(egress, lane, now), egress, lane, now);
  loads().note_change(egress);
  if ((manager_->queues().backlog(egress) | agent_port_->agent().waiting(egress)) != 0)
    port(egress).wake_at(tail_ps);
}

/// A port that is itself short of credits only suffers from congestion further on: it is a victim.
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
  if (!marker_.visit([&](auto& marker) { return marker.should_mark(request); }) ||
      packet.congestion_marked)
    return;
  packet.congestion_marked = true;
  ++output.counters().ecn_marks;
}

Picoseconds Switch::send(Packet&& packet, PortId egress, Lane lane, Picoseconds now) {
  mutable_pipeline().read(egress, packet.frame_bytes, now);
  return port(egress).send(std::move(packet), lane, now);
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
  return snapshot;
}

LaneSnapshot Switch::lane_snapshot(PortId id, Lane lane) const {
  LaneSnapshot snapshot = Device::lane_snapshot(id, lane);
  manager_->add_to(snapshot, id, lane);
  return snapshot;
}

}  // namespace weft
