#include "acknowledger.hpp"
#include "endpoints.hpp"
#include "inbox.hpp"
#include "sender.hpp"

namespace weft::uet {
namespace {

/// An endpoint for RUD or ROD. Each direction has its own sequence numbers and congestion control.
/// A read's data comes back as a message in the other direction.
class ReliableEndpoint final : public Endpoint {
 public:
  ReliableEndpoint(Shared& shared, CreditGranter& granter, EndpointOwner& owner,
                   const QueuePairOptions& options)
      : shared_(shared),
        owner_(owner),
        memory_(options.memory),
        mode_(options.mode),
        acknowledger_(shared, owner),
        inbox_(shared.context, options.posts_receives),
        sender_(shared, owner, options.mode),
        granter_(granter),
        claim_{owner, sender_.max_window_bytes() / kByteUnit} {}

  void append(WorkRequest work, const Timeline& timeline) override {
    transmitter().outbox().append(std::move(work), timeline);
  }
  void post_receive(const ReceiveRequest& request) override { inbox_.post(request); }
  bool is_idle() const override { return !sender_.transmitter().outbox().has_requests(); }
  bool may_spread_packets() const override { return mode_ != DeliveryMode::kOrdered; }

  [[gnu::flatten]] void update(Picoseconds now) override {
    if (!transmitter().has_failed()) sender_.update(now);
  }
  Bytes next_frame_bytes() const override { return sender_.transmitter().next_frame_bytes(); }
  [[gnu::flatten]] TxDescriptor packetize(Picoseconds now) override {
    return sender_.packetize(now);
  }
  SendLimits limits(Picoseconds now) const override { return sender_.limits(now); }
  void on_transmit(const PacketHeaders& packet, std::int64_t cookie,
                   const TxTimes& times) override {
    transmitter().on_transmit(packet, cookie, times);
  }
  void on_fetch_refused(const Packet& packet, Picoseconds now) override;

  RxDescriptor receive(const Packet& packet, Picoseconds now) override;
  void on_written(const Packet& packet, RxDescriptor& descriptor, bool is_refused,
                  Picoseconds now) override;
  void receive_control(const Packet& packet, Picoseconds now) override;

  void on_receive_consumed(Picoseconds now) override {
    const ReliabilityConfig& config = shared_.context.reliability;
    if (config.receive_queue_depth) owner_.set_timer(now + config.repost_delay_ps, kReposted);
  }
  void on_timer(unsigned timer, Picoseconds now) override;
  void on_close(Picoseconds /*now*/) override { granter_.remove(claim_); }

  void prefetch_for(bool receives_data) const override {
    if (!receives_data) sender_.prefetch();
  }

 private:
  Transmitter& transmitter() { return sender_.transmitter(); }
  [[gnu::noinline]] bool refuses(const Packet& packet, std::int64_t index,
                                 RxDescriptor& descriptor);
  [[gnu::noinline]] Segments target_of(const Packet& packet);
  [[gnu::noinline]] void finish_message(Picoseconds now);
  [[gnu::noinline]] void send_access_error(std::uint32_t sequence);
  bool take_control(const Packet& packet, Picoseconds now);

  Shared& shared_;
  EndpointOwner& owner_;
  const HostMemory* memory_;
  DeliveryMode mode_;
  /// The PSN of a packet that the host's memory refused. Once it is set, nothing more is
  /// acknowledged.
  std::optional<std::uint32_t> refused_;
  Acknowledger acknowledger_;
  Inbox inbox_;
  Sender sender_;
  CreditGranter& granter_;
  CreditClaim claim_;
};

void ReliableEndpoint::on_fetch_refused(const Packet& packet, Picoseconds now) {
  if (is_read_response(packet.opcode)) send_access_error(wrap(acknowledger_.window().expected()));
  transmitter().fail(packet.sequence, Completion::Status::kLocalAccessError, now);
}

void ReliableEndpoint::send_access_error(std::uint32_t sequence) {
  Packet nack = control_packet(shared_, owner_.connection(), Opcode::kNak);
  nack.sequence = sequence;
  nack.is_access_error = true;
  owner_.send_control(std::move(nack));
}

/// The descriptor's cookie is the time of arrival.
[[gnu::flatten]] RxDescriptor ReliableEndpoint::receive(const Packet& packet, Picoseconds now) {
  RxDescriptor descriptor;
  const ReceiveWindow& window = acknowledger_.window();
  const std::int64_t index = acknowledger_.index_of(packet.sequence);
  const bool uses_credit = shared_.config->uses_credit;
  descriptor.is_malformed =
      !is_well_formed(packet, owner_.connection(), mode_, shared_.context.framing) ||
      index >= window.expected() + kMaxPsnRange ||
      (uses_credit && packet.payload->transport_header.size() != sizeof(CreditTarget));
  if (descriptor.is_malformed) return descriptor;
  descriptor.cookie = now;
  if (is_read_response(packet.opcode)) transmitter().note_heard(now);
  if (uses_credit)
    granter_.on_target(claim_, packet.payload->get_transport_header<CreditTarget>(), packet.entropy,
                       now);

  const bool is_plain = packet.opcode == Opcode::kWrite && !packet.payload->header.moves_bytes;
  const bool is_usual = is_plain && !packet.is_trimmed && mode_ != DeliveryMode::kOrdered;
  if (window.has(index)) {
    descriptor.answer = acknowledger_.make_ack(packet);
  } else if (is_usual || !refuses(packet, index, descriptor)) {
    descriptor.is_accepted = true;
    if (!is_plain) descriptor.target = target_of(packet);
    if (acknowledger_.accept(packet, index, now))
      descriptor.answer = acknowledger_.make_ack(packet);
    descriptor.finished = inbox_.add(packet, index, window) ? 1 : 0;
  }
  acknowledger_.note_landing(1);
  return descriptor;
}

/// Checks a packet that has not arrived before, and sends a NACK if it is refused. A NACK
/// acknowledges nothing, so it need not wait for earlier data to be written.
bool ReliableEndpoint::refuses(const Packet& packet, std::int64_t index, RxDescriptor& descriptor) {
  const std::int64_t expected = acknowledger_.window().expected();
  descriptor.is_beyond_gap =
      mode_ == DeliveryMode::kOrdered && index > expected && !packet.is_trimmed;
  const bool is_bad = packet.is_trimmed || descriptor.is_beyond_gap;
  const bool is_early = !is_bad && packet.opcode == Opcode::kSend && !inbox_.has_buffer_for(packet);
  const bool is_forbidden = !is_bad && !is_allowed(packet, memory_);
  if (!is_bad && !is_early && !is_forbidden) return false;
  Packet nack =
      nack_for(shared_, owner_.connection(), packet, is_early ? Opcode::kRnrNak : Opcode::kNak);
  set(nack, kOutOfOrder, descriptor.is_beyond_gap);
  nack.is_access_error = is_forbidden;
  nack.transport_word = wrap(expected);
  owner_.send_control(std::move(nack));
  return true;
}

Segments ReliableEndpoint::target_of(const Packet& packet) {
  if (!is_read_response(packet.opcode)) return inbox_.target_of(packet);
  const Outbox::Item* read =
      transmitter().outbox().find(static_cast<std::int64_t>(packet.payload->header.message_id));
  if (read == nullptr) return {};
  return slice(read->work.local, offset_of(packet, shared_.context.framing), packet.payload_bytes);
}

[[gnu::flatten]] void ReliableEndpoint::on_written(const Packet& packet, RxDescriptor& descriptor,
                                                   bool is_refused, Picoseconds now) {
  acknowledger_.note_landing(-1);
  if (is_refused && is_read_response(packet.opcode)) {
    const Outbox::Item* read =
        transmitter().outbox().find(static_cast<std::int64_t>(packet.payload->header.message_id));
    return transmitter().fail(wrap(read != nullptr ? read->first_index : 0),
                              Completion::Status::kLocalAccessError, now);
  }
  if (is_refused && !refused_) refused_ = packet.sequence;
  if (refused_) {
    send_access_error(*refused_);
  } else if (descriptor.answer) {
    acknowledger_.send(std::move(*descriptor.answer), descriptor.cookie, now);
  }
  if (descriptor.finished > 0) finish_message(now);
}

void ReliableEndpoint::finish_message(Picoseconds now) {
  const Inbox::Arrival arrival = inbox_.pop();
  if (is_read_response(arrival.opcode)) {
    sender_.on_read_landed(static_cast<std::int64_t>(arrival.header.message_id), now);
  } else if (arrival.opcode != Opcode::kReadRequest) {
    inbox_.complete(arrival, refused_.has_value(), owner_, now);
  } else if (!refused_) {
    transmitter().outbox().append_response(arrival.header, arrival.group);
  }
  update(now);
}

void ReliableEndpoint::receive_control(const Packet& packet, Picoseconds now) {
  if (packet.source != owner_.connection().peer_host || !take_control(packet, now))
    return owner_.drop_control(packet);
  update(now);
}

bool ReliableEndpoint::take_control(const Packet& packet, Picoseconds now) {
  if (packet.opcode == Opcode::kAck) return sender_.on_ack(packet, now);
  if (packet.opcode != Opcode::kCnp) return sender_.on_nack(packet, now);
  switch (static_cast<Control>(packet.transport_bits)) {
    case Control::kCredit:
      return sender_.on_credit(packet, now);
    case Control::kProbe:
      if (!refused_) acknowledger_.on_probe(packet, now);
      return true;
    case Control::kCreditRequest:
      granter_.on_target(claim_, {packet.transport_word}, packet.entropy, now);
      granter_.repeat_grant(claim_);
      return true;
  }
  return false;
}

void ReliableEndpoint::on_timer(unsigned timer, Picoseconds now) {
  if (timer == kReposted) return inbox_.repost();
  if (timer == kRecoveryDue) {
    sender_.on_timer(now);
    update(now);
  } else if (!refused_) {
    acknowledger_.on_timer(now);
  }
}

}  // namespace

std::unique_ptr<Endpoint> make_reliable_endpoint(Shared& shared, CreditGranter& granter,
                                                 EndpointOwner& owner,
                                                 const QueuePairOptions& options) {
  return std::make_unique<ReliableEndpoint>(shared, granter, owner, options);
}

}  // namespace weft::uet
