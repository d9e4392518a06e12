#include <algorithm>

#include <weft/hca/hca.hpp>

#include "dma_host_path.hpp"

namespace weft {
namespace {

const Counter kRnrWaits("retransmits.not_ready",
                        "The times that a sender waited after a receiver-not-ready (RNR) NAK.");
const Counter kCnps("ecn.notifications", "The congestion notifications that adapters sent.");
const Counter kOvertaken("reorder.packets",
                         "The packets that arrived after a later packet of the same connection.");
const Counter kReorderDepth(
    "reorder.max_depth", "The maximum number of sequence numbers by which a packet was overtaken.",
    Counter::Kind::kPeak);
const Counter kReceivePeak(
    "hca.receive_peak_bytes",
    "The peak use of one lane of an adapter's receive buffer, including headroom.",
    Counter::Kind::kPeak);
const Counter kTreeMemoryStall("reduction.memory_stall_ns",
                               "The longest total time for which any one adapter was idle because "
                               "its tree's accumulators were full.",
                               Counter::Kind::kPeakTime);
const Counter kExecutedAtomics("atomics.executed", "Atomics that responders have executed.");

const Resource kAtomicLock{Resource::Kind::kCapacity,
                           "the lock on an address, for which atomics waited {} (see "
                           "hca.pcie.read_latency and the traffic's addresses)",
                           60};
const Resource kSendBufferFull{
    Resource::Kind::kDelay,
    "the send buffer, which was full and still being fetched {} (see hca.send_buffer)", 40};
const Resource kTreeMemory{Resource::Kind::kDelay,
                           "switch.reduction.memory, for want of which it was idle {}", 70};

using Turn = EndpointOwner::Turn;

}  // namespace

Hca::Hca(const sc_core::sc_module_name& name, const DeviceContext& context, const HcaConfig& config,
         const std::vector<PortConfig>& ports, HostId host, DeliveryObserver& observer,
         PortId used_ports, const PortReach* reach)
    : Device(name, context, EventPhase::kHosts, ports),
      config_(config),
      observer_(observer),
      host_(host),
      used_ports_(used_ports),
      has_subnet_headers_(config.pkeys || config.subnets.has_routers()),
      pair_scheduler_(context.link.qos, context.packets, used_ports),
      gaps_end_ps_(config.jitter_ps > 0 ? used_ports : 0),
      reach_(reach),
      random_(context.seed, basename()),
      jitter_random_(context.seed, basename() + std::string(".jitter")) {
  transport_ = config.transport.make(
      transport_context(Random(context.seed, basename() + std::string(".transport")).bits()));
  name_block("transport");
  name_block("queue_pair_scheduler");
  if (config.dma.is_instant()) return;
  dma_path();
  name_block("dma_engine");
}

Hca::~Hca() = default;

TransportContext Hca::transport_context(std::uint64_t seed) {
  BitsPerSecond fastest = 0;
  BitsPerSecond all = 0;
  for (PortId id = 0; id < used_ports_; ++id) {
    fastest = std::max(fastest, port(id).rate());
    all += port(id).rate();
  }
  const bool spreads = config_.reliability.spreads_packets;
  const Bytes port_bytes = config_.dma.is_instant()
                               ? Bytes{0}
                               : bytes_in_host_path(config_.dma, fastest, link().framing);
  return {*this,
          link().framing,
          config_.reliability,
          payloads(),
          counters_,
          fastest,
          seed,
          spreads ? all : fastest,
          link().base_round_trip_ps,
          spreads ? scale(port_bytes, all, fastest) : count_of(port_bytes)};
}

// Calls from the host.

QueuePairNumber Hca::open(const QueuePairOptions& options) {
  const QueuePairNumber number = options.number ? *options.number : pairs_.unused_number();
  const std::uint16_t entropy = options.entropy ? *options.entropy : entropy_from(random_.bits());
  auto pair = std::make_unique<QueuePair>(*this,
                                          Connection{host_, number, 0, 0, entropy, options.priority,
                                                     options.transport == ServiceType::kDatagram},
                                          options);
  if (options.membership != nullptr) pair->set_peer(kReductionEngine, options.membership->tree);
  pair->endpoint = transport_->make_endpoint(*pair, pair->options);
  if (decorator_) pair->endpoint = decorator_(std::move(pair->endpoint), *pair);
  pairs_.add(std::move(pair));
  return number;
}

void Hca::set_peer(QueuePairNumber number, HostId peer, QueuePairNumber peer_number) {
  pairs_.at(number).set_peer(peer, peer_number);
  choose_ports(pairs_.at(number));
  if (has_subnet_headers_ && !pairs_.at(number).connection().is_datagram)
    expect_packet_to(pairs_.at(number), peer);
}

void Hca::close(QueuePairNumber number) {
  if (is_open(number)) remove_queue_pair(number);
}

std::unique_ptr<QueuePair> Hca::remove_queue_pair(QueuePairNumber number) {
  std::unique_ptr<QueuePair> pair = pairs_.remove(number);
  pair->endpoint->on_close(scheduler().now());
  pair->withdraw();
  if (!pair_scheduler_.has_any(Turn::kAwaitsResults))
    counters_.awaiting_results.set(false, scheduler().now());
  if (dma_path_) dma_path_->on_close(number);
  return pair;
}

void Hca::post(QueuePairNumber number, WorkRequest work) {
  const Picoseconds now = scheduler().now();
  QueuePair& pair = pairs_.at(number);
  if (used_ports_ > 1 && pair.connection().is_datagram)
    set_peer(number, work.destination, work.destination_queue_pair);
  if (config_.subnets.has_routers() && pair.connection().is_datagram)
    expect_datagram(pair, work.destination);
  if (dma_path_) return dma_path_->post(pair, std::move(work), now);
  pair.endpoint->append(std::move(work), Timeline(now));
  if (pair.turn() == Turn::kIdle || pair.turn() == Turn::kAwaitsResults)
    schedule(now, 0, kTurnDue, number);
}

void Hca::ring(QueuePairNumber number, std::vector<WorkRequest> requests) {
  if (dma_path_) return dma_path_->ring(pairs_.at(number), std::move(requests), scheduler().now());
  for (WorkRequest& work : requests) post(number, std::move(work));
}

void Hca::post_receive(QueuePairNumber number, const ReceiveRequest& request) {
  pairs_.at(number).endpoint->post_receive(request);
}

Packet Hca::header_of(QueuePairNumber number) const {
  Packet header;
  pairs_.at(number).connection().address(header);
  return header;
}

std::optional<SendTally> Hca::tally_of(QueuePairNumber number, RequestId request) const {
  return is_open(number) ? std::optional(pairs_.at(number).tally_of(request)) : std::nullopt;
}

void Hca::attach(DmaPort& port) { dma_path().attach(port); }

void Hca::add_slowdown(const SlowdownInterval& slowdown) {
  dma_path().engine().pcie().add_slowdown(slowdown);
}

DmaEngine* Hca::dma() const { return dma_path_ ? &dma_path_->engine() : nullptr; }

DmaHostPath& Hca::dma_path() {
  if (!dma_path_) dma_path_ = std::make_unique<DmaHostPath>(*this);
  return *dma_path_;
}

void Hca::complete(QueuePairListener* listener, Completion completion, Picoseconds now) {
  const Picoseconds due_ps = dma_path_ ? dma_path_->write_completion(completion, now) : now;
  completion.timeline.end(Stage::kNetwork, now);
  completions_.push(listener, completion, due_ps);
}

// Events.

[[gnu::flatten]] void Hca::on_events(Picoseconds now, const std::vector<Event>& events) {
  if (used_ports_ > 1) return run_with_ports(now, events);
  if (dma_path_) return run<OnlyPort>(*dma_path_, now, events);
  InstantHostPath path(*this);
  run<OnlyPort>(path, now, events);
}

void Hca::run_with_ports(Picoseconds now, const std::vector<Event>& events) {
  if (dma_path_) return run<PortId>(*dma_path_, now, events);
  InstantHostPath path(*this);
  run<PortId>(path, now, events);
}

template <class Id, class HostPath>
void Hca::run(HostPath& path, Picoseconds now, const std::vector<Event>& events) {
  constexpr bool kHasOnePort = std::is_same_v<Id, OnlyPort>;
  for (const Event& event : events) {
    if (event.kind() != kPacketArrives) {
      if (event.kind() != kWake) handle(event);
    } else if constexpr (kHasOnePort) {
      receive(path, OnlyPort(), event.argument(), now);
    } else {
      receive(path, event.port(), event.argument(), now);
    }
  }
  path.advance(now);
  if constexpr (kHasOnePort) {
    const LaneMask backlog = transmit(path, OnlyPort(), now);
    time_idle_port(backlog, port(0).free_at(), now);
  } else {
    transmit_on_all(path, now);
  }
  completions_.deliver(now, [&](const Completion& seen) {
    if (seen.kind != Completion::Kind::kReceived || seen.operation != Operation::kSend) return;
    if (QueuePair* pair = pairs_.find(seen.queue_pair)) pair->endpoint->on_receive_consumed(now);
  });
  failed_.clear();
  path.set_timer(now);
}

void Hca::handle(const Event& event) {
  const Picoseconds now = event.time();
  const unsigned kind = event.kind();
  if (kind < kFirstDeviceEvent) return port(event.port()).handle(event);
  if (kind == kHostPathDue) return dma_path_->on_timer(now);
  if (kind == kControlDue) {
    const auto [slot, id] = delayed_control_.extract(delayed_control_.begin()).mapped();
    return pair_scheduler_.push_control(slot, id);
  }
  if (kind == kTransportDue) return transport_->on_timer(now);
  QueuePair* pair = pairs_.find(event.argument());
  if (pair == nullptr) return;
  if (kind != kTurnDue)
    return pair->endpoint->on_timer(kind < kTurnDue ? kind - kEarlyTimers : kind - kLateTimers + 2,
                                    now);
  pair->turn_timer.ring(now);
  if (!pair->rests_until_ps.empty()) choose_ports(*pair);
  pair->endpoint->update(now);
}

void Hca::delay_control(Slot slot, PortId id, Picoseconds delay_ps) {
  delayed_control_.emplace(scheduler().now() + delay_ps, std::pair(slot, id));
  schedule(scheduler().now() + delay_ps, 0, kControlDue);
}

// Receiving.

/// Acknowledgements and CNPs carry nothing for the host, so they bypass the receive buffer.
template <class HostPath, class Id>
void Hca::receive(HostPath& path, Id id, Slot slot, Picoseconds now) {
  const bool is_taken = port(id).accept(pool()[slot], lane_of(pool()[slot].packet), now);
  Packet packet = pool().take(slot);
  if (!is_taken) return note_packet_gone();
  QueuePair* pair = pairs_.find(packet.queue_pair);  // a duplicate can outlive its connection
  if (packet.has_bad_icrc || (packet.destination != host_ && !is_multicast(packet.destination)) ||
      (pair == nullptr && !pairs_.may_have_been_open(packet.queue_pair)))
    return drop_on_arrival(packet, id);
  if (has_subnet_headers_ && !take_pkey(packet, id)) return;
  if (!std::is_same_v<Id, OnlyPort> && pair != nullptr) pair->arrival_port = id;
  if (!traits_of(packet.opcode).is_for_host) {
    retire(packet, id);
    if (pair != nullptr) pair->endpoint->receive_control(packet, now);
    return;
  }
  if (!path.admit(packet, id)) {
    count_drop(id, packet, DropCause::kReceiveBufferFull);
    return note_packet_gone();
  }
  DmaWrite write{std::move(packet),
                 pair != nullptr ? pair->endpoint->receive(write.packet, now) : RxDescriptor{},
                 now - config_.receive_latency_ps,
                 0,
                 false,
                 id};
  if (pair != nullptr && write.packet.opcode != Opcode::kDatagram && !write.packet.is_trimmed &&
      !write.descriptor.is_malformed) {
    ReorderMeter& meter =
        is_read_response(write.packet.opcode) ? pair->response_order : pair->request_order;
    const auto reading =
        meter.observe(write.packet, write.descriptor.is_accepted, write.descriptor.is_beyond_gap);
    if (reading.depth != 0 || reading.needless_discards != 0) count_reordering(reading);
  }
  path.write(write, pair, now);
}

void Hca::count_reordering(const ReorderMeter::Reading& reading) {
  counters_.packets_overtaken += reading.depth > 0 ? 1 : 0;
  counters_.deepest_reorder = std::max(counters_.deepest_reorder, reading.depth);
  // These discards turn out to be drops caused by reordering, so they no longer count as arrivals.
  counters_.packets_arrived -= reading.needless_discards;
  port(0).counters().count_drop(DropCause::kOutOfOrder, reading.needless_discards);
}

void Hca::retire(const Packet& packet, PortId id) {
  note_packet_gone();
  ++counters_.packets_arrived;
  port(id).release(lane_of(packet), packet.frame_bytes);
}

/// InfiniBand counts a wrong ICRC as a receive error of the port.
void Hca::drop_on_arrival(const Packet& packet, PortId id) {
  note_packet_gone();
  port(id).release(lane_of(packet), packet.frame_bytes);
  if (packet.has_bad_icrc) ++port(id).counters().receive_errors;
  count_drop(id, packet, packet.has_bad_icrc ? DropCause::kIcrc : DropCause::kMalformed);
}

void Hca::count_malformed(const Packet& packet, PortId id) {
  --counters_.packets_arrived;
  count_drop(id, packet, DropCause::kMalformed);
}

void Hca::finish_write(DmaWrite& write, QueuePair* pair, Picoseconds now) {
  const Packet& packet = write.packet;
  if (packet.moves_bytes() && pair != nullptr && pair->options.memory != nullptr) {
    const std::uint8_t* data = packet.payload->bytes.data();
    for (const Segment& segment : write.descriptor.target)
      pair->options.memory->write(segment, std::exchange(data, data + segment.bytes));
  }
  retire(packet, write.port);
  if (!write.descriptor.is_accepted) {
    if (write.descriptor.is_malformed) return count_malformed(packet, write.port);
    if (carries_data(packet.opcode) && !packet.is_trimmed) ++counters_.packets_discarded;
  } else if (carries_data(packet.opcode)) {
    observer_.on_delivery(packet, write.arrived_ps, now);
  }
  if (pair != nullptr) pair->endpoint->on_written(packet, write.descriptor, write.is_refused, now);
}

// Sending.

template <class HostPath, class Id>
LaneMask Hca::transmit(HostPath& path, Id id, Picoseconds now) {
  Port& output = port(id);
  const auto waiting = [&] {
    const LaneMask with_data = path.ready_lanes(id, now);
    return static_cast<LaneMask>(with_data | pair_scheduler_.control_lanes(id));
  };
  const auto head_of = [this, &path, id](Lane lane) {
    if (!has_lane(pair_scheduler_.control_lanes(id), lane)) return path.head(lane, id);
    return HeadPacket{pair_scheduler_.first_control(lane, id).frame_bytes,
                      &pair_scheduler_.first_control(lane, id)};
  };
  LaneMask backlog = waiting();
  const bool has_jitter = config_.jitter_ps > 0;
  // During a jitter gap, the port still sends its own control frames. The gap does not apply while
  // the previous packet is being sent in flits, so that packet can still be pre-empted.
  const bool is_in_gap =
      has_jitter && now < gaps_end_ps_[id] && !(output.has_flits() && now < output.free_at());
  if (is_in_gap && backlog != 0) output.wake_at(gaps_end_ps_[id]);
  if (const Lane lane = output.arbitrate(is_in_gap ? 0 : backlog, now, head_of); lane != kNoLane) {
    send_next(path, id, lane, now);
    if (has_jitter)
      gaps_end_ps_[id] =
          output.free_at() + static_cast<Picoseconds>(jitter_random_.below(config_.jitter_ps + 1));
    backlog = waiting();
    if (backlog != 0) output.wake_at(output.free_at());
  }
  return backlog;
}

/// When one port sends, a packet may become ready for a port that has already been served. So the
/// loop repeats until no port sends.
template <class HostPath>
void Hca::transmit_on_all(HostPath& path, Picoseconds now) {
  LaneMask backlog = 0;
  Picoseconds free_ps = 0;
  for (bool has_sent = true; std::exchange(has_sent, false);) {
    backlog = 0;
    for (PortId place = 0, id = first_served_; place < used_ports_; ++place) {
      const std::int64_t sent_before = port(id).counters().packets_sent;
      backlog |= transmit(path, id, now);
      free_ps = std::max(free_ps, port(id).free_at());
      const bool sent = port(id).counters().packets_sent != sent_before;
      id = static_cast<PortId>((id + 1) % used_ports_);
      if (sent) first_served_ = id;
      has_sent = has_sent || sent;
    }
  }
  time_idle_port(backlog, free_ps, now);
}

template <class HostPath, class Id>
void Hca::send_next(HostPath& path, Id id, Lane lane, Picoseconds now) {
  if (has_lane(pair_scheduler_.control_lanes(id), lane)) {
    port(id).send(pair_scheduler_.pop_control(lane, id), lane, now);
    return;
  }
  OutboundPacket outbound = path.take(lane, id, now);
  outbound.packet.sent_ps = now + config_.send_latency_ps;
  const PacketHeaders headers = outbound.packet;
  const Picoseconds tail_ps = port(id).send(std::move(outbound.packet), lane, now);
  if (outbound.cookie == TxDescriptor::kNoCookie) return;
  if (QueuePair* pair = pairs_.find(outbound.queue_pair))
    pair->endpoint->on_transmit(headers, outbound.cookie,
                                {outbound.scheduled_ps, outbound.fetched_ps, tail_ps});
}

/// Runs a stopwatch for each reason why the ports will be idle after their current frames.
void Hca::time_idle_port(LaneMask backlog, Picoseconds free_ps, Picoseconds now) {
  const bool may_have_reason =
      backlog == 0 && (dma_path_ || pair_scheduler_.has_any(Turn::kWaiting) ||
                       pair_scheduler_.has_any(Turn::kAwaitsResults));
  if (!may_have_reason && !may_be_timing_idle_) return;
  may_be_timing_idle_ = may_have_reason;
  const auto time_idle = [&](Stopwatch& watch, bool is_the_reason) {
    watch.set(false, now);
    watch.set(backlog == 0 && is_the_reason, std::max(now, free_ps));
  };
  time_idle(counters_.throttled,
            pair_scheduler_.has_any(Turn::kWaiting) && pair_scheduler_.ready_lanes() == 0);
  if (dma_path_) time_idle(counters_.send_buffer_full, pair_scheduler_.ready_lanes() != 0);
  time_idle(counters_.awaiting_results, pair_scheduler_.has_any(Turn::kAwaitsResults));
}

// Snapshots.

Bytes Hca::peak_receive_bytes() const { return dma_path_ ? dma_path_->peak_receive_bytes() : 0; }

DeviceSnapshot Hca::snapshot(const BlockReport& report) const {
  const Picoseconds now = report.now();
  report.add(kRetransmitCounter, counters_.retransmits);
  report.add(kTimeoutCounter, counters_.timeouts);
  report.add(kDiscardCounter, counters_.packets_discarded);
  report.add(kRnrWaits, counters_.not_ready_naks);
  report.add(kCnps, counters_.congestion_notices);
  report.add(kOvertaken, counters_.packets_overtaken);
  report.add(kReorderDepth, counters_.deepest_reorder);
  report.add(kReceivePeak, peak_receive_bytes());
  report.add(kTreeMemoryStall, counters_.awaiting_results.elapsed(now));
  report.offer(kTreeMemory, counters_.awaiting_results.elapsed(now));
  report.offer(kSendBufferFull, counters_.send_buffer_full.elapsed(now));
  report.add(kExecutedAtomics, counters_.atomics_executed);
  report.offer(kAtomicLock, counters_.atomics_locked_out.elapsed(now));
  transport_->report(report);
  if (dma_path_) dma()->report(report);

  DeviceSnapshot snapshot = Device::snapshot(report);
  for (PortId id = 0; id < used_ports_; ++id)
    snapshot.packets.made += port(id).counters().packets_sent;
  snapshot.packets.consumed += counters_.packets_arrived;
  snapshot.sender = {counters_.retransmits, counters_.timeouts, counters_.not_ready_naks,
                     counters_.throttled.elapsed(now)};
  return snapshot;
}

/// A slow host that still has work scheduled counts as active, since it will make progress again.
Activity Hca::activity() const {
  return Device::activity() += {0, 0, dma_path_ ? dma_path_->busy_until(scheduler().now()) : 0};
}

}  // namespace weft
