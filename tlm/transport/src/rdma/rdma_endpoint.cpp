#include "rdma_endpoint.hpp"

#include <algorithm>
#include <utility>

#include <weft/wire/telemetry.hpp>

#include "request_checks.hpp"
#include "transmit_stages.hpp"

namespace weft {
namespace {

const ReliabilityConfig& reliability_of(const RdmaTransport& transport,
                                        const QueuePairOptions& options) {
  return options.membership != nullptr ? options.membership->reliability
                                       : transport.context().reliability;
}

RxDescriptor malformed() {
  RxDescriptor descriptor;
  descriptor.is_malformed = true;
  return descriptor;
}

}  // namespace

template <>
struct Prefetcher<SendQueue> {
  static void fetch_work(const SendQueue& queue) {
    prefetch<3>(queue.requester_.get());
    if (!queue.requests_.empty()) prefetch_all(&queue.requests_.front(), 1);
  }
};

RdmaEndpoint::RdmaEndpoint(RdmaTransport& transport, EndpointOwner& owner,
                           const QueuePairOptions& options)
    : owner_(owner),
      transport_(transport),
      membership_(options.membership),
      service_(options.transport),
      is_selective_(transport.context().reliability.is_selective),
      sends_(transport.framing_for(options), reliability_of(transport, options), service_,
             transport.context().payloads),
      receives_(transport.context().framing, reliability_of(transport, options), service_,
                transport.context().payloads,
                options.posts_receives
                    ? std::nullopt
                    : std::optional(transport.context().reliability.receive_queue_depth.value_or(
                          kUnlimited / 2))),
      memory_(options.memory) {
  if (membership_ != nullptr || service_ == ServiceType::kDatagram) return;
  const RdmaTransport::Config& config = transport.config();
  const ControlContext control = transport.context().control_context(
      may_spread_packets(), transport.context().framing.mtu_bytes);
  line_rate_ = control.line_rate;
  control_ = config.congestion.control_for(control);
  if (config.paths.make && service_ == ServiceType::kReliable)
    paths_ = std::make_unique<PathTracker>(config.paths.make({owner.connection().entropy}),
                                           sends_.next_index());
}

// Requesting a turn at the port.

[[gnu::flatten]] void RdmaEndpoint::update(Picoseconds now) {
  if (const Picoseconds deadline_ps = sends_.requester().deadline();
      timeout_timer_.arm(deadline_ps))
    owner_.set_timer(deadline_ps, kTimeoutDue);
  note_read_limit(sends_.is_at_read_limit(), now);
  if (is_at_tree_window()) return owner_.withdraw(EndpointOwner::Turn::kAwaitsResults);
  if (!receives_.has_response() && !sends_.has_packet()) {
    if (owner_.turn() != EndpointOwner::Turn::kIdle) owner_.withdraw();
  } else if (is_at_congestion_window()) {
    owner_.request_turn(kNever, now);
  } else if (owner_.turn() != EndpointOwner::Turn::kReady) {
    owner_.request_turn(std::max(pacer_.is_waiting(now) ? pacer_.review(*control_, now) : now,
                                 owner_.awaits_receiver_until_ps()),
                        now);
  }
}

bool RdmaEndpoint::is_at_tree_window() const {
  return membership_ != nullptr && sends_.has_packet() &&
         operands_ahead() >= membership_->window_packets;
}

bool RdmaEndpoint::is_at_congestion_window() const {
  return control_ && !receives_.has_response() && !sends_.is_repeating() &&
         sends_.bytes_in_flight() >= control_->window_bytes();
}

void RdmaEndpoint::note_read_limit(bool is_at_limit, Picoseconds now) {
  if (std::exchange(is_at_read_limit_, is_at_limit) != is_at_limit)
    transport_.note_read_limit(is_at_limit ? 1 : -1, now);
}

// Sending.

TxDescriptor RdmaEndpoint::packetize(Picoseconds now) {
  const TransportContext& context = transport_.context();
  const bool is_response = receives_.has_response();
  if (is_response ? receives_.is_response_repeated() : sends_.is_repeating())
    ++context.counters.retransmits;
  TxDescriptor descriptor = is_response ? receives_.emit_response() : sends_.emit(now);
  if (is_response) {
    ++responses_fetching_;
    descriptor.cookie = kReadResponseCookie;
  }
  Packet& packet = descriptor.packet;
  owner_.connection().address(packet);
  if (service_ == ServiceType::kDatagram) packet.transport_word = owner_.connection().number;
  if (membership_ != nullptr) transport_.note_operands_ahead(operands_ahead());
  if (control_) {
    packet.entropy = control_->entropy(packet.entropy);
    pacer_.start(*control_,
                 packet.frame_bytes + owner_.connection().added_bytes + context.framing.gap_bytes(),
                 line_rate_, now);
    if (context.framing.telemetry_bytes != 0 && !is_response) ask_for_telemetry(packet);
  }
  if (paths_) choose_path(packet, now);
  update(now);
  return descriptor;
}

void RdmaEndpoint::ask_for_telemetry(Packet& packet) const {
  if (!packet.wants_ack || !carries_data(packet.opcode)) return;
  if (!packet.payload) packet.payload = transport_.context().payloads.make();
  packet.payload.edit().set_transport_header(Telemetry{});
}

void RdmaEndpoint::choose_path(Packet& packet, Picoseconds now) {
  packet.entropy = paths_->selector().next_entropy(now);
  if (!is_read_response(packet.opcode))
    paths_->note_sent(sends_.requester().index_of(packet.sequence), packet.entropy);
}

void RdmaEndpoint::on_transmit(const PacketHeaders& packet, std::int64_t cookie,
                               const TxTimes& times) {
  if (cookie == kReadResponseCookie) {
    --responses_fetching_;
    if (held_ack_ && !owes_responses())
      owner_.send_control(*std::exchange(held_ack_, std::nullopt));
    return;
  }
  SendQueue::Request* request = sends_.find(cookie);
  if (request == nullptr) return;
  end_transmit_stages(request->timeline, packet, times);
  if (!packet.ends_message) return;
  owner_.report_sent(request->work.id);
  if (service_ == ServiceType::kReliable) return;
  leaving_.push({cookie, times.tail_ps});
  owner_.set_timer(times.tail_ps, kTxDone);
}

void RdmaEndpoint::on_fetch_refused(const Packet& packet, Picoseconds now) {
  if (!is_read_response(packet.opcode)) {
    sends_.note_error(sends_.requester().index_of(packet.sequence),
                      Completion::Status::kLocalAccessError);
    complete_finished(now);
    return;
  }
  receives_.note_access_error(packet.sequence);
  held_ack_.reset();
  --responses_fetching_;
  if (auto refusal = receives_.refusal_of(packet, std::nullopt)) answer(std::move(*refusal));
}

// Receiving.

/// Checks a packet that is for the host. A trimmed packet passes, since none of its contents are
/// used.
bool RdmaEndpoint::is_well_formed(const Packet& packet) const {
  if (packet.source != owner_.connection().peer_host && service_ != ServiceType::kDatagram)
    return false;
  const Bytes mtu_bytes = transport_.context().framing.mtu_bytes;
  const bool is_usual = packet.opcode == Opcode::kWrite && packet.payload_bytes == mtu_bytes &&
                        !packet.payload && !is_unreliable(packet) &&
                        service_ == ServiceType::kReliable;
  if (is_usual || packet.is_trimmed) return true;
  if (packet.payload && !has_sound_block(packet, mtu_bytes, memory_)) return false;
  return is_read_response(packet.opcode) ? sends_.is_plausible_read_response(packet)
                                         : is_well_formed_request(packet, service_, mtu_bytes);
}

[[gnu::flatten]] RxDescriptor RdmaEndpoint::receive(const Packet& packet, Picoseconds now) {
  return is_well_formed(packet) ? judge(packet, now) : malformed();
}

/// A packet is accepted or refused when it arrives. The acknowledgement and any completion wait
/// until its data has been written to the host.
RxDescriptor RdmaEndpoint::judge(const Packet& packet, Picoseconds now) {
  if (control_ && transport_.receiver())
    transport_.receiver().visit(
        [&](auto& receiver) { receiver.on_packet(owner_.connection(), packet, now); });
  const bool is_request = !is_read_response(packet.opcode);
  RxDescriptor descriptor =
      is_request && !packet.is_trimmed ? receives_.receive(packet) : RxDescriptor{};
  if (is_request || packet.is_trimmed) {
    if (owner_.turn() == EndpointOwner::Turn::kAwaitsResults) update(now);
    return descriptor;
  }
  const Requester& requester = sends_.requester();
  descriptor.is_beyond_gap =
      !is_selective_ && requester.index_of(packet.sequence) > requester.done();
  if (auto placement = sends_.on_read_response(packet, now))
    descriptor = {true, false, std::move(placement->target), {}, 0, placement->serial};
  update(now);
  return descriptor;
}

[[gnu::flatten]] void RdmaEndpoint::on_written(const Packet& packet, RxDescriptor& descriptor,
                                               bool is_refused, Picoseconds now) {
  if (is_refused || receives_.has_access_error()) {
    answer_after_error(packet, descriptor, is_refused);
  } else if (descriptor.answer) {
    answer(std::move(*descriptor.answer));
  }
  for (std::uint32_t i = 0; i < descriptor.finished; ++i) finish_message(now);
  if (descriptor.cookie == TxDescriptor::kNoCookie) return;
  sends_.on_landed(descriptor.cookie);
  if (complete_finished(now)) update(now);
}

/// Sends an acknowledgement or a NAK. Under go-back-N, an acknowledgement waits for earlier read
/// responses: if it overtook them, the requester would conclude that they were lost.
void RdmaEndpoint::answer(Packet packet) {
  owner_.connection().address(packet);
  if (packet.opcode == Opcode::kRnrNak)
    set_rnr_timer(packet, transport_.context().reliability.not_ready_delay_ps);
  if (owes_responses() && packet.opcode == Opcode::kAck && !is_selective_) {
    held_ack_ = std::move(packet);
  } else {
    owner_.send_control(std::move(packet));
  }
}

void RdmaEndpoint::answer_after_error(const Packet& packet, const RxDescriptor& descriptor,
                                      bool is_refused) {
  if (is_read_response(packet.opcode)) {
    if (is_refused)
      sends_.note_error(sends_.requester().index_of(packet.sequence),
                        Completion::Status::kLocalAccessError);
    return;
  }
  if (service_ != ServiceType::kReliable && packet.starts_message) receives_.clear_access_error();
  if (is_refused) receives_.note_access_error(packet.sequence);
  const auto refusal = receives_.refusal_of(packet, descriptor.answer);
  if (const auto reply = refusal ? refusal : descriptor.answer) answer(*reply);
}

void RdmaEndpoint::finish_message(Picoseconds now) {
  const auto atomic = receives_.next_atomic();
  if (auto finished = receives_.finish_next()) {
    finished->completion.queue_pair = owner_.connection().number;
    owner_.complete(finished->completion, now, finished->is_wanted);
  } else {
    if (atomic) atomic->is_repeat ? transport_.note_repeated_atomic() : execute(*atomic);
    update(now);
  }
}

void RdmaEndpoint::execute(const ReceiveQueue::AtomicRequest& request) {
  owner_.execute(request.atomic, request.address,
                 [this, index = request.index](std::optional<std::uint64_t> word) {
                   auto refusal = receives_.on_executed(index, word);
                   if (!refusal) return;
                   held_ack_.reset();
                   answer(std::move(*refusal));
                 });
}

void RdmaEndpoint::receive_control(const Packet& packet, Picoseconds now) {
  const bool is_cnp = packet.opcode == Opcode::kCnp;
  if (packet.source != owner_.connection().peer_host ||
      (is_cnp ? !control_ : !sends_.is_plausible_answer(packet)))
    return owner_.drop_control(packet);
  if (is_cnp) {
    const auto& notices = transport_.config().congestion.notices;
    cnp_words_.push(packet.transport_word);
    return owner_.set_timer(now + (notices ? notices->reaction_delay_ps : 0), kCnpTakesEffect);
  }
  take_response(packet, now);
  if (!complete_finished(now)) return;
  if (packet.opcode == Opcode::kRnrNak && !wait_for_receiver(now)) return;
  update(now);
}

/// Passes an acknowledgement or a NAK to the send queue, and then to congestion control and the
/// path selector.
void RdmaEndpoint::take_response(const Packet& response, Picoseconds now) {
  if (!control_ && !paths_) return sends_.on_response(response, now);
  const Bytes done_before = sends_.bytes_done();
  const bool was_repeating = sends_.is_repeating();
  const auto path =
      paths_ ? paths_->entropy_of(sends_.requester().index_of(answered_sequence(response)))
             : std::nullopt;
  sends_.on_response(response, now);
  if (response.opcode == Opcode::kAck) {
    const AckInfo ack{now,
                      response.sent_ps,
                      sends_.bytes_done() - done_before,
                      response.echoes_mark,
                      path.value_or(owner_.connection().entropy),
                      nullptr,
                      sends_.bytes_in_flight()};
    if (control_) response.payload ? pass_telemetry(response, ack) : control_->on_acknowledged(ack);
    if (path) paths_->selector().on_ack(ack);
  }
  if (!was_repeating && sends_.is_repeating() && response.opcode != Opcode::kRnrNak)
    notify_loss(response.opcode == Opcode::kNak ? LossInfo::Sign::kNak : LossInfo::Sign::kOvertaken,
                now);
  if (paths_) paths_->forget_before(sends_.requester().done());
}

void RdmaEndpoint::pass_telemetry(const Packet& response, AckInfo ack) {
  const std::optional<Telemetry> telemetry = Telemetry::of(response);
  ack.telemetry = telemetry ? &*telemetry : nullptr;
  control_->on_acknowledged(ack);
}

void RdmaEndpoint::notify_loss(LossInfo::Sign sign, Picoseconds now) {
  const auto path = paths_ ? paths_->entropy_of(sends_.next_index()) : std::nullopt;
  LossInfo loss{now, sign, path.value_or(owner_.connection().entropy)};
  if (sign == LossInfo::Sign::kTimeout)
    loss.sent_ps = now - transport_.context().reliability.ack_timeout_ps;
  if (control_) control_->on_loss(loss);
  if (path) paths_->selector().on_loss(loss);
}

/// Starts the wait after an RNR NAK. Returns false if the queue pair has failed.
bool RdmaEndpoint::wait_for_receiver(Picoseconds now) {
  if (now < owner_.awaits_receiver_until_ps() || !sends_.is_repeating()) return true;
  const TransportContext& context = transport_.context();
  ++context.counters.not_ready_naks;
  if (++rnr_naks_ > context.reliability.not_ready_retries.value_or(kUnlimited)) {
    fail(Completion::Status::kReceiverNotReady, now);
    return false;
  }
  owner_.await_receiver(now + context.reliability.not_ready_delay_ps);
  sends_.requester().hold_timer();
  owner_.withdraw();
  return true;
}

// Timers and completions.

void RdmaEndpoint::on_receive_consumed(Picoseconds now) {
  const ReliabilityConfig& config = transport_.context().reliability;
  if (config.receive_queue_depth) owner_.set_timer(now + config.repost_delay_ps, kReposted);
}

void RdmaEndpoint::on_timer(unsigned timer, Picoseconds now) {
  switch (timer) {
    case kTxDone:
      if (const auto tail_ps = owner_.overdue_tail_ps(now))
        return owner_.set_timer(*tail_ps, kTxDone);
      while (!leaving_.empty() && leaving_.front().second <= now)
        sends_.on_tx_done(leaving_.pop().first);
      complete_finished(now);
      break;
    case kCnpTakesEffect:
      control_->on_cnp(cnp_words_.pop(), now);
      if (owner_.turn() != EndpointOwner::Turn::kReady) update(now);
      break;
    case kTimeoutDue:
      on_timeout(now);
      break;
    default:
      receives_.repost();
  }
}

void RdmaEndpoint::on_timeout(Picoseconds now) {
  timeout_timer_.ring(now);
  const bool was_repeating = sends_.is_repeating();
  const Requester::Expiry expiry = sends_.requester().on_timer(now);
  if (expiry != Requester::Expiry::kNone) {
    ++transport_.context().counters.timeouts;
    notify_loss(LossInfo::Sign::kTimeout, now);
  } else if (!was_repeating && sends_.is_repeating()) {
    notify_loss(LossInfo::Sign::kOvertaken, now);
  }
  if (expiry == Requester::Expiry::kOutOfRetries) {
    fail(Completion::Status::kOutOfRetries, now);
  } else {
    update(now);
  }
}

bool RdmaEndpoint::complete_finished(Picoseconds now) {
  while (sends_.has_completed()) complete_oldest(Completion::Status::kSuccess, now);
  if (!sends_.has_failed()) return true;
  fail(sends_.oldest_status(), now);
  return false;
}

void RdmaEndpoint::complete_oldest(Completion::Status status, Picoseconds now) {
  const SendQueue::Request request = sends_.pop();
  rnr_naks_ = 0;
  owner_.complete(completion_of(request.work, owner_.connection().number, request.timeline, status),
                  now);
}

void RdmaEndpoint::fail(Completion::Status status, Picoseconds now) {
  for (; !sends_.is_idle(); status = Completion::Status::kFlushed) complete_oldest(status, now);
  owner_.close();
}

void RdmaEndpoint::on_close(Picoseconds now) {
  note_read_limit(false, now);
  if (transport_.receiver()) transport_.receiver()->on_close(owner_.connection());
}

void RdmaEndpoint::prefetch_for(bool receives_data) const {
  if (!receives_data) Prefetcher<SendQueue>::fetch_work(sends_);
  prefetch<3>(control_.get());
  if (receives_data && transport_.receiver()) prefetch<2>(&*transport_.receiver());
}

}  // namespace weft
