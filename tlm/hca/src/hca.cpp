#include <algorithm>

#include <weft/hca/hca.hpp>
#include <weft/link/detail/headroom.hpp>

namespace weft {
namespace {

/// RoCEv2 draws its source ports from the top quarter of the range.
constexpr std::uint16_t kFirstUdpPort = 0xC000;
constexpr std::uint64_t kUdpPorts = 0x4000;

/// Twice what the link carries in a read's round trip, and a few packets for their transfer.
Bytes automatic_send_buffer(const DmaConfig& dma, const PortConfig& port, const Framing& framing) {
  const Picoseconds latency_ps = std::max(dma.payload_path.read_latency_ps, kMicrosecond / 2);
  return 2 * scale(latency_ps, port.cable.rate, 8 * kSecond) + 4 * framing.largest_frame_bytes();
}

}  // namespace

Hca::HostSide::HostSide(Hca& hca, const PortConfig& link_port)
    : engine(hca.config_.dma),
      posts(
          engine,
          [&hca](QueuePairNumber number) {
            return hca.is_open(number) && hca.queue_pairs_.at(number).sends.is_idle();
          },
          [&hca](Posting posting) { hca.append(std::move(posting), hca.wheel().now()); }),
      buffer(hca.config_.receive_buffer_bytes,
             bytes_in(lossless_headroom(hca.link().framing, link_port, 0, 1), 1),
             hca.link().pfc_priorities),
      send_buffer_bytes(hca.config_.dma.send_buffer_bytes.value_or(
          automatic_send_buffer(hca.config_.dma, link_port, hca.link().framing))) {}

Hca::Hca(const sc_core::sc_module_name& name, const DeviceContext& context, const HcaConfig& config,
         const std::vector<PortConfig>& ports, HostId host, DeliveryObserver& observer)
    : Device(name, context, ports),
      config_(config),
      observer_(observer),
      host_(host),
      lanes_(static_cast<std::size_t>(context.link.qos.lanes)),
      random_(context.seed, basename()),
      jitter_random_(context.seed, basename() + std::string(".jitter")) {
  if (!config.dma.is_instant()) host_side();
}

/// Numbers are not reused until they wrap, so a late packet never reaches the wrong queue pair.
QueuePairNumber Hca::open(const QueuePairOptions& options) {
  do {
    last_number_ = (last_number_ + 1) % (1U << Event::kArgumentBits);
  } while (is_open(last_number_));
  QueuePair& pair =
      queue_pairs_.try_emplace(last_number_, config_, link().framing, cargo(), options)
          .first->second;
  pair.number = last_number_;
  pair.host = host_;
  pair.entropy = static_cast<std::uint16_t>(kFirstUdpPort + random_.below(kUdpPorts));
  if (options.membership != nullptr) {
    pair.peer_host = kReductionEngine;
    pair.peer_number = options.membership->tree;
  } else if (options.transport != ServiceType::kDatagram && config_.congestion.make_control) {
    pair.control = config_.congestion.make_control(port(kActivePort).config().cable.rate);
  }
  return pair.number;
}

void Hca::connect(QueuePairNumber number, Hca& peer, QueuePairNumber peer_number) {
  QueuePair& near = queue_pairs_.at(number);
  QueuePair& far = peer.queue_pairs_.at(peer_number);
  near.peer_host = far.host;
  near.peer_number = far.number;
  far.peer_host = near.host;
  far.peer_number = near.number;
}

void Hca::close(QueuePairNumber number) {
  if (QueuePair* pair = find(number)) {
    leave_turn(*pair);
    note_limits(*pair, false, false, wheel().now());
    recent_[number % recent_.size()] = nullptr;
  }
  if (host_side_) host_side_->engine.forget(number);
  queue_pairs_.erase(number);
}

void Hca::post(QueuePairNumber number, WorkRequest work) {
  const Picoseconds now = wheel().now();
  QueuePair& pair = queue_pairs_.at(number);
  if (host_side_) {
    host_side_->posts.post({number, pair.options.listener, std::move(work), Timeline(now)}, now);
    wake_host_side(std::max(now, host_side_->posts.next_due()));
    return;
  }
  pair.sends.append(std::move(work), Timeline(now));
  if (pair.turn == QueuePair::Turn::kIdle) schedule(now, kActivePort, kTurnDue, number);
}

void Hca::ring(QueuePairNumber number, std::vector<WorkRequest> requests) {
  const Picoseconds now = wheel().now();
  std::vector<Posting> postings;
  for (WorkRequest& work : requests) {
    if (host_side_) {
      postings.push_back(
          {number, queue_pairs_.at(number).options.listener, std::move(work), Timeline(now)});
    } else {
      post(number, std::move(work));
    }
  }
  if (postings.empty()) return;
  host_side_->posts.ring(std::move(postings), now);
  wake_host_side(host_side_->posts.next_due());
}

void Hca::post_receive(QueuePairNumber number, ReceiveRequest request) {
  queue_pairs_.at(number).receives.post(std::move(request));
}

void Hca::attach(DmaPort& port) { host_side().port = &port; }

void Hca::add_slowdown(const SlowdownInterval& slowdown) {
  host_side().engine.pcie().add_slowdown(slowdown);
}

Packet Hca::header_of(QueuePairNumber number) const {
  Packet header;
  queue_pairs_.at(number).address(header);
  return header;
}

void Hca::on_abort(PortId /*port*/, Slot slot, Picoseconds /*tail_ps*/) {
  pool()[slot].packet.is_corrupt = true;
}

[[gnu::flatten]] void Hca::on_events(Picoseconds now, const std::vector<Event>& events) {
  for (const Event& event : events) handle(event);
  if (host_side_) {
    land_due(now);
    host_side_->posts.advance(now);
  }
  transmit(now);
  deliver_reports(now);
  if (host_side_) wake_host_side(next_host_side_due(now));
}

void Hca::prefetch_for(const Event& event, Prefetch step) const {
  const Packet* packet =
      event.kind() == kPacketArrives ? &pool()[event.argument()].packet : nullptr;
  const LaneState& usual = lanes_[lane_of(link().default_priority)];
  if (step == Prefetch::kFirstStep) {
    pool().prefetch_slot(event.argument());
    port(kActivePort).prefetch_state();
    if (link().uses_credits()) port(kActivePort).prefetch_credit_state();
    prefetch(&usual);
    if (host_side_) prefetch_all(host_side_.get(), 1);
    return;
  }
  if (step == Prefetch::kSecondStep) {
    port(kActivePort).prefetch_sending();
    pool().prefetch_slot(usual.responses.front());
    if (link().uses_credits()) port(kActivePort).prefetch_credits();
    if (host_side_) {
      usual.staged.prefetch_ends();
      host_side_->writes.prefetch_ends();
    }
  }
  const QueuePair* pair = packet != nullptr ? recent(packet->queue_pair) : usual.ready.front();
  if (pair != nullptr) pair->prefetch_for(packet != nullptr && carries_data(packet->opcode), step);
}

Hca::HostSide& Hca::host_side() {
  if (!host_side_) host_side_ = std::make_unique<HostSide>(*this, port(kActivePort).config());
  return *host_side_;
}

QueuePair* Hca::look_up(QueuePairNumber number) {
  const auto entry = queue_pairs_.find(number);
  if (entry == queue_pairs_.end()) return nullptr;
  return recent_[number % recent_.size()] = &entry->second;
}

void Hca::handle(const Event& event) {
  if (event.kind() == kPacketArrives) {
    receive(event.argument(), event.time());
  } else if (event.kind() < kFirstDeviceEvent) {
    port(event.port()).handle(event);
  } else if (event.kind() == kHostSideDue) {
    host_side_->alarm.ring(event.time());
  } else if (event.kind() == kNoticeDue) {
    queue_response(event.argument());
  } else if (QueuePair* pair = find(event.argument())) {
    handle(event, *pair);
  }
}

void Hca::handle(const Event& event, QueuePair& pair) {
  const Picoseconds now = event.time();
  switch (event.kind()) {
    case kTxDone:
      pair.sends.on_tx_done(leaving_serial_);
      complete_finished(pair, now);
      break;
    case kReactionDue:
      pair.control->on_congestion_notice(now);
      if (pair.turn == QueuePair::Turn::kWaiting) update_turn(pair, now);
      break;
    case kTimerDue:
      on_timer(pair, now);
      break;
    case kReposted:
      pair.receives.repost();
      break;
    default:
      pair.turn_alarm.ring(now);
      update_turn(pair, now);
  }
}

void Hca::append(Posting posting, Picoseconds now) {
  if (QueuePair* pair = find(posting.queue_pair)) {
    pair->sends.append(std::move(posting.work), posting.timeline);
    update_turn(*pair, now);
  } else {
    report(posting.listener,
           completion_of(posting.work, posting.queue_pair, posting.timeline,
                         Completion::Status::kFlushed),
           now);
  }
}

void Hca::on_timer(QueuePair& pair, Picoseconds now) {
  pair.timer_alarm.ring(now);
  const Requester::Expiry expiry = pair.sends.requester().on_timer(now);
  counters_.timeouts += expiry == Requester::Expiry::kNone ? 0 : 1;
  if (expiry == Requester::Expiry::kOutOfRetries) {
    fail(pair, Completion::Status::kOutOfRetries, now);
  } else {
    update_turn(pair, now);
  }
}

bool Hca::complete_finished(QueuePair& pair, Picoseconds now) {
  while (pair.sends.has_completed()) {
    const SendQueue::Request request = pair.sends.pop();
    pair.not_ready_naks = 0;
    report(pair.options.listener,
           completion_of(request.work, pair.number, request.timeline, Completion::Status::kSuccess),
           now);
  }
  if (!pair.sends.has_failed()) return true;
  fail(pair, pair.sends.oldest_status(), now);
  return false;
}

void Hca::fail(QueuePair& pair, Completion::Status status, Picoseconds now) {
  for (; !pair.sends.is_idle(); status = Completion::Status::kFlushed) {
    const SendQueue::Request request = pair.sends.pop();
    report(pair.options.listener,
           completion_of(request.work, pair.number, request.timeline, status), now);
  }
  close(pair.number);
}

/// A write's receiver sees the data itself arrive; all else takes a completion entry. Data that
/// came in to a staged GPU is then copied on.
void Hca::report(QueuePairListener* listener, Completion completion, Picoseconds now) {
  Picoseconds due_ps = now;
  if (host_side_) {
    DmaEngine& engine = host_side_->engine;
    const bool is_received = completion.kind == Completion::Kind::kReceived;
    due_ps = is_received && completion.operation == Operation::kWrite
                 ? now + config_.dma.payload_path.one_way_ps()
                 : engine.write_completion(now);
    if (is_received || completion.operation == Operation::kRead) {
      due_ps += config_.dma.staging_time(completion.bytes);
    }
  }
  completion.timeline.end(Stage::kNetwork, now);
  reports_.push({listener, completion, due_ps});
}

/// Reports wait until the adapter's own work is done, so that a listener may call back in.
void Hca::deliver_reports(Picoseconds now) {
  for (const auto& [listener, id] : sent_reports_) listener->on_sent(id, now);
  sent_reports_.clear();
  while (!reports_.empty() && reports_.front().due_ps <= now) {
    auto [listener, completion, due_ps] = reports_.pop();
    const bool took_receive =
        completion.kind == Completion::Kind::kReceived && completion.operation == Operation::kSend;
    if (took_receive && config_.receive_queue_depth) {
      schedule(now + config_.repost_delay_ps, kActivePort, kReposted, completion.queue_pair);
    }
    completion.timeline.end(Stage::kCompletion, now);
    if (listener != nullptr) listener->on_completion(completion, now);
  }
}

void Hca::wake_host_side(Picoseconds time) {
  if (host_side_->alarm.arm(time)) schedule(time, kActivePort, kHostSideDue);
}

Picoseconds Hca::next_host_side_due(Picoseconds now) const {
  const HostSide& side = *host_side_;
  Picoseconds due_ps =
      std::min({side.posts.next_due(), side.writes.empty() ? kNever : side.writes.front().due_ps,
                reports_.empty() ? kNever : reports_.front().due_ps});
  for (LaneMask rest = side.staging; rest != 0; rest = without_lowest(rest)) {
    // One that is ready already waits for the port, which has its own events.
    const Picoseconds ready_ps = lanes_[lowest_lane(rest)].staged.front().ready_ps;
    if (ready_ps > now) due_ps = std::min(due_ps, std::max(ready_ps, port(kActivePort).free_at()));
  }
  return std::max(due_ps, now);
}

}  // namespace weft
