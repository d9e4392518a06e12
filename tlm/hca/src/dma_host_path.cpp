#include "dma_host_path.hpp"

#include <algorithm>

#include <weft/link/detail/headroom.hpp>

namespace weft {
namespace {

Picoseconds read_time_ps(const DmaConfig& dma) {
  return std::max(dma.pcie.request_latency_ps + dma.payload_path.read_latency_ps, kMicrosecond / 2);
}

}  // namespace

/// The automatic size is twice what the link carries in a read's round trip, plus a few packets to
/// cover their own transfer time.
Bytes send_buffer_bytes(const DmaConfig& dma, BitsPerSecond rate, const Framing& framing) {
  return dma.send_buffer_bytes.value_or(2 * bytes_sent_in(read_time_ps(dma), rate) +
                                        4 * framing.largest_frame_bytes());
}

/// This assumes that a write takes no longer than a read.
Bytes bytes_in_host_path(const DmaConfig& dma, BitsPerSecond rate, const Framing& framing) {
  return send_buffer_bytes(dma, rate, framing) + bytes_sent_in(read_time_ps(dma), rate);
}

DmaHostPath::DmaHostPath(Hca& hca)
    : hca_(hca),
      engine_(hca.config().dma),
      posts_(
          engine_,
          [&hca](QueuePairNumber number) {
            return hca.is_open(number) && hca.pairs_.at(number).endpoint->is_idle();
          },
          [this](Posting posting) { append(std::move(posting), hca_.scheduler().now()); }),
      lanes_(static_cast<std::size_t>(hca.link().qos.lanes)),
      send_buffers_(lanes_ * hca.used_ports_) {
  const LinkConfig& link = hca.link();
  for (PortId id = 0; id < hca.used_ports_; ++id) {
    const PortConfig& port = hca.port(id).config();
    ports_.push_back({send_buffer_bytes(hca.config().dma, port.cable.rate, link.framing),
                      0,
                      {hca.config().receive_buffer_bytes,
                       bytes_in(lossless_headroom(link.framing, port, 0, 1), 1),
                       link.pausable_lanes(port.cable)}});
  }
}

// Requests and completions.

void DmaHostPath::post(const QueuePair& pair, WorkRequest work, Picoseconds now) {
  posts_.post({pair.number(), pair.options.listener, std::move(work), Timeline(now)}, now);
  wake_at(std::max(now, posts_.next_due()));
}

void DmaHostPath::ring(const QueuePair& pair, std::vector<WorkRequest> requests, Picoseconds now) {
  std::vector<Posting> postings;
  postings.reserve(requests.size());
  for (WorkRequest& work : requests)
    postings.push_back({pair.number(), pair.options.listener, std::move(work), Timeline(now)});
  if (postings.empty()) return;
  posts_.ring(std::move(postings), now);
  wake_at(posts_.next_due());
}

void DmaHostPath::append(Posting posting, Picoseconds now) {
  if (QueuePair* pair = hca_.pairs_.find(posting.queue_pair)) {
    pair->endpoint->append(std::move(posting.work), posting.timeline);
    pair->endpoint->update(now);
  } else {
    hca_.complete(posting.listener,
                  completion_of(posting.work, posting.queue_pair, posting.timeline,
                                Completion::Status::kFlushed),
                  now);
  }
}

/// The receiver of an RDMA write sees the data itself arrive. Everything else needs a completion
/// entry. If payload is staged, incoming data must then still be copied to the GPU.
Picoseconds DmaHostPath::write_completion(const Completion& completion, Picoseconds now) {
  const DmaConfig& config = engine_.config();
  const bool is_received = completion.kind == Completion::Kind::kReceived;
  const Picoseconds due_ps = is_received && completion.operation == Operation::kWrite
                                 ? now + config.payload_path.one_way_ps()
                                 : engine_.write_completion(now);
  return is_received || completion.operation == Operation::kRead
             ? due_ps + config.staging_time(completion.bytes)
             : due_ps;
}

// The send buffer.

/// The lanes fetch round robin, since they share the DMA engine.
[[gnu::flatten]] LaneMask DmaHostPath::ready_lanes(OnlyPort id, Picoseconds now) {
  const QueuePairScheduler& pairs = hca_.pair_scheduler_;
  for (LaneMask with_room = pairs.ready_lanes(); with_room != 0; with_room &= pairs.ready_lanes()) {
    for (LaneMask rest = with_room; rest != 0; rest = without_lowest(rest)) {
      const Lane lane = lowest_lane(rest);
      if (has_room(lane, id)) {
        fetch_next(lane, id, now);
      } else {
        with_room = without(with_room, lane_bit(lane));
      }
    }
  }
  return fetched_lanes(id, now);
}

LaneMask DmaHostPath::ready_lanes(PortId id, Picoseconds now) {
  fill_all(now);
  return fetched_lanes(id, now);
}

/// The ports also fetch round robin, one packet per lane at a time.
void DmaHostPath::fill_all(Picoseconds now) {
  const QueuePairScheduler& pairs = hca_.pair_scheduler_;
  PortId id = next_filled_;
  for (std::size_t passed = 0; passed < ports_.size() && pairs.ready_lanes() != 0;) {
    const auto next = static_cast<PortId>((id + 1U) % ports_.size());
    ++passed;
    for (LaneMask rest = pairs.ready_lanes(); rest != 0; rest = without_lowest(rest)) {
      const Lane lane = lowest_lane(rest);
      if (!has_room(lane, id) || !has_lane(pairs.ready_lanes(id), lane)) continue;
      fetch_next(lane, id, now);
      next_filled_ = next;
      passed = 0;
    }
    id = next;
  }
}

template <class Id>
LaneMask DmaHostPath::fetched_lanes(Id id, Picoseconds now) {
  LaneMask ready = 0;
  for (LaneMask rest = ports_[id].buffered_lanes; rest != 0; rest = without_lowest(rest)) {
    const Lane lane = lowest_lane(rest);
    const OutboundPacket& first = send_buffers_[place_of(lane, id)].packets.front();
    if (first.is_refused) {
      const OutboundPacket refused = take(lane, id, now);
      if (QueuePair* pair = hca_.pairs_.find(refused.queue_pair))
        pair->endpoint->on_fetch_refused(refused.packet, now);
      return ready_lanes(id, now);
    }
    if (first.fetched_ps <= now) ready |= lane_bit(lane);
  }
  return ready;
}

template <class Id>
void DmaHostPath::fetch_next(Lane lane, Id id, Picoseconds now) {
  QueuePair& pair = hca_.pair_scheduler_.first_ready(lane, id);
  TxDescriptor descriptor = pair.take_turn(id, now);
  const Packet& packet = descriptor.packet;
  SendBuffer& buffer = send_buffers_[place_of(lane, id)];
  const Picoseconds start_ps =
      engine_.process(DmaEngine::kOutbound, pair.context(), packet.starts_message, now);
  const bool has_source = packet.moves_bytes() && !descriptor.source.empty();
  Picoseconds fetched_ps = start_ps;
  if (has_source && pair.options.memory == nullptr) {
    fetched_ps = fetch_through_port(descriptor, buffer, start_ps);
  } else {
    if (has_source) read_from(*pair.options.memory, descriptor);
    if (descriptor.fetches_payload)
      fetched_ps = engine_.read_payload(descriptor.source, packet.payload_bytes, start_ps);
  }
  buffer.bytes += packet.frame_bytes;
  buffer.packets.push({std::move(descriptor.packet), pair.number(), false, descriptor.cookie,
                       start_ps, fetched_ps});
  ports_[id].buffered_lanes |= lane_bit(lane);
}

/// Returns kNever, because the DmaPort's callback will set the time at which the data arrived.
Picoseconds DmaHostPath::fetch_through_port(TxDescriptor& descriptor, SendBuffer& buffer,
                                            Picoseconds earliest_ps) {
  const std::int64_t count = buffer.taken + static_cast<std::int64_t>(buffer.packets.size());
  ++port_transfers_;
  port_->fetch(descriptor.source, descriptor.packet.payload.edit().bytes.data(), earliest_ps,
               [this, &buffer, count] {
                 OutboundPacket& fetched =
                     buffer.packets[static_cast<std::size_t>(count - buffer.taken)];
                 fetched.is_refused = port_->was_refused();
                 --port_transfers_;
                 wake_at(fetched.fetched_ps = hca_.scheduler().now());
               });
  return kNever;
}

OutboundPacket DmaHostPath::take(Lane lane, PortId id, Picoseconds /*now*/) {
  SendBuffer& buffer = send_buffers_[place_of(lane, id)];
  OutboundPacket outbound = buffer.packets.pop();
  ++buffer.taken;
  buffer.bytes -= outbound.packet.frame_bytes;
  if (buffer.packets.empty())
    ports_[id].buffered_lanes = without(ports_[id].buffered_lanes, lane_bit(lane));
  return outbound;
}

// The receive buffer.

bool DmaHostPath::admit(const Packet& packet, PortId id) {
  const Lane lane = hca_.lane_of(packet);
  const ReceiveBuffer::Admission admission = ports_[id].receive.admit(lane, packet.frame_bytes);
  if (admission == ReceiveBuffer::Admission::kStartsPause) hca_.port(id).request_pause(lane, true);
  return admission != ReceiveBuffer::Admission::kDropped;
}

void DmaHostPath::write(DmaWrite& write, QueuePair* pair, Picoseconds now) {
  const Packet& packet = write.packet;
  const Segments& target = write.descriptor.target;
  write.due_ps = pair == nullptr ? now
                                 : engine_.process(DmaEngine::kInbound, pair->context(),
                                                   packet.starts_message, now);
  if (!target.empty() && packet.moves_bytes() && pair->options.memory == nullptr) {
    store_or_defer(write);
  } else if (write.descriptor.is_accepted && carries_data(packet.opcode)) {
    write.due_ps = engine_.write_payload(target, packet.payload_bytes, write.due_ps);
  } else if (write.descriptor.is_atomic) {
    atomics();
  }
  writes_.push(std::move(write));
}

/// `place` is the write's index in `writes_`, or the index that it is about to have.
void DmaHostPath::store_through_port(DmaWrite& write, std::size_t place) {
  const std::int64_t count = writes_done_ + static_cast<std::int64_t>(place);
  ++port_transfers_;
  port_->store(write.descriptor.target, write.packet.payload.edit().bytes.data(),
               std::exchange(write.due_ps, kNever), [this, count] {
                 DmaWrite& stored = writes_[static_cast<std::size_t>(count - writes_done_)];
                 stored.is_refused = port_->was_refused();
                 --port_transfers_;
                 wake_at(stored.due_ps = hca_.scheduler().now());
               });
}

Bytes DmaHostPath::peak_receive_bytes() const {
  Bytes peak_bytes = 0;
  for (const PortBuffers& port : ports_)
    peak_bytes = std::max(peak_bytes, port.receive.peak_bytes());
  return peak_bytes;
}

double DmaHostPath::receive_fill(Lane lane) const {
  double fill = 0;
  for (const PortBuffers& port : ports_) fill = std::max(fill, port.receive.fill(lane));
  return fill;
}

[[gnu::always_inline]] inline void DmaHostPath::finish_first_write(Picoseconds now) {
  DmaWrite write = writes_.pop();
  ++writes_done_;
  const Lane lane = hca_.lane_of(write.packet);
  if (ports_[write.port].receive.release(lane, write.packet.frame_bytes))
    hca_.port(write.port).request_pause(lane, false);
  hca_.finish_write(write, hca_.pairs_.find(write.packet.queue_pair), now);
}

// Atomics.

AtomicUnit& DmaHostPath::atomics() {
  if (!atomics_) {
    atomics_ = std::make_unique<AtomicUnit>(engine_, hca_.counters_, [this] {
      wake_at(hca_.scheduler().now());
      return hca_.scheduler().now();
    });
  }
  return *atomics_;
}

void DmaHostPath::execute(AtomicUnit::Order order) {
  order.port = port_;
  atomics().add(std::move(order), hca_.scheduler().now());
}

void DmaHostPath::on_close(QueuePairNumber number) {
  engine_.forget(number);
  if (atomics_) atomics_->on_close(number);
}

/// A write or a send must reach memory after the earlier atomics of its queue pair.
bool DmaHostPath::is_behind_atomics(const DmaWrite& write) const {
  const Opcode opcode = write.packet.opcode;
  return write.descriptor.is_accepted && carries_data(opcode) && !is_read_response(opcode) &&
         atomics_->is_busy_for(write.packet.queue_pair);
}

void DmaHostPath::store_or_defer(DmaWrite& write) {
  if (atomics_ && !is_read_response(write.packet.opcode)) {
    write.is_stored_late = is_behind_atomics(write);
    for (std::size_t place = writes_.size(); place-- > 0 && !write.is_stored_late;) {
      const DmaWrite& ahead = writes_[place];
      write.is_stored_late = ahead.packet.queue_pair == write.packet.queue_pair &&
                             (ahead.descriptor.is_atomic || ahead.is_stored_late);
    }
  }
  if (!write.is_stored_late) store_through_port(write, writes_.size());
}

void DmaHostPath::advance_with_atomics(Picoseconds now) {
  for (;;) {
    atomics_->advance(now, [&](QueuePairNumber number) {
      if (QueuePair* pair = hca_.pairs_.find(number)) pair->endpoint->update(now);
    });
    if (writes_.empty() || writes_.front().due_ps > now || is_behind_atomics(writes_.front()))
      return;
    if (DmaWrite& first = writes_.front(); std::exchange(first.is_stored_late, false)) {
      first.due_ps = now;
      store_through_port(first, 0);
    } else {
      finish_first_write(now);
    }
  }
}

// Timers.

void DmaHostPath::advance(Picoseconds now) {
  if (atomics_) {
    advance_with_atomics(now);
  } else {
    while (!writes_.empty() && writes_.front().due_ps <= now) finish_first_write(now);
  }
  posts_.advance(now);
}

void DmaHostPath::set_timer(Picoseconds now) {
  Picoseconds due_ps = writes_.empty() ? kNever : writes_.front().due_ps;
  // A write that is overdue is waiting for an atomic, so it needs no timer of its own.
  if (atomics_) due_ps = std::min(due_ps > now ? due_ps : kNever, atomics_->next_due_ps());
  due_ps = std::min({due_ps, posts_.next_due(), hca_.completions_.next_due_ps()});
  for (PortId id = 0; id < hca_.used_ports_; ++id) {
    for (LaneMask rest = ports_[id].buffered_lanes; rest != 0; rest = without_lowest(rest)) {
      // A packet that has already been fetched waits only for the port, which has its own events.
      const Picoseconds fetched_ps =
          send_buffers_[place_of(lowest_lane(rest), id)].packets.front().fetched_ps;
      if (fetched_ps > now)
        due_ps = std::min(due_ps, std::max(fetched_ps, hca_.port(id).closed_until()));
    }
  }
  wake_at(std::max(due_ps, now));
}

void DmaHostPath::wake_at(Picoseconds time) {
  if (timer_.arm(time)) hca_.schedule(time, 0, Hca::kHostPathDue);
}

}  // namespace weft
