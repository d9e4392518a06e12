#include "watched_endpoint.hpp"

namespace weft {
namespace {

// Forwards every call to the real endpoint, and records what that does.
class WatchedEndpoint final : public Endpoint {
 public:
  WatchedEndpoint(std::unique_ptr<Endpoint> inner, const EndpointOwner& owner, const Hca& hca,
                  ConnectionTracker& connections, PacketTracker* tracker)
      : inner_(std::move(inner)),
        owner_(owner),
        hca_(hca),
        connections_(connections),
        tracker_(tracker) {}

  void append(WorkRequest work, const Timeline& timeline) override {
    connections_.on_append(work.id, hca_.scheduler().now());
    inner_->append(std::move(work), timeline);
  }
  void post_receive(const ReceiveRequest& request) override { inner_->post_receive(request); }
  bool is_idle() const override { return inner_->is_idle(); }
  bool may_spread_packets() const override { return inner_->may_spread_packets(); }
  void update(Picoseconds now) override {
    inner_->update(now);
    note_state(now);
  }

  Bytes next_frame_bytes() const override { return inner_->next_frame_bytes(); }
  TxDescriptor packetize(Picoseconds now) override;
  SendLimits limits(Picoseconds now) const override { return inner_->limits(now); }
  void on_transmit(const PacketHeaders& packet, std::int64_t cookie, const TxTimes& times) override;
  void on_fetch_refused(const Packet& packet, Picoseconds now) override {
    inner_->on_fetch_refused(packet, now);
    note_state(now);
  }

  RxDescriptor receive(const Packet& packet, Picoseconds now) override;
  void on_written(const Packet& packet, RxDescriptor& descriptor, bool is_refused,
                  Picoseconds now) override {
    if (Journey* journey = writing_.empty() ? nullptr : writing_.pop())
      journey->steps.back().end_ps = now;
    inner_->on_written(packet, descriptor, is_refused, now);
    note_state(now);
  }
  void receive_control(const Packet& packet, Picoseconds now) override;

  void on_receive_consumed(Picoseconds now) override { inner_->on_receive_consumed(now); }
  void on_timer(unsigned timer, Picoseconds now) override {
    inner_->on_timer(timer, now);
    note_state(now, true);
  }
  void on_close(Picoseconds now) override {
    inner_->on_close(now);
    connections_.on_close(owner_.connection());
  }

 private:
  using State = SenderChange::State;

  /// A packet that has been made, and whose transmission the journey or the real endpoint needs to
  /// know of.
  struct Unsent {
    std::int64_t inner_cookie;
    Journey* journey;
  };

  State state(Picoseconds now) const;
  void note_state(Picoseconds now, bool is_by_timer = false) {
    if (const State present = state(now); std::exchange(state_, present) != present)
      connections_.on_change(owner_.connection(), {now, present, is_by_timer});
  }
  Journey* arrive(const Packet& packet) {
    return tracker_ != nullptr ? tracker_->on_arrival(packet) : nullptr;
  }

  std::unique_ptr<Endpoint> inner_;
  const EndpointOwner& owner_;
  const Hca& hca_;
  ConnectionTracker& connections_;
  PacketTracker* tracker_;
  State state_ = State::kIdle;
  std::map<std::int64_t, Unsent> unsent_;  ///< by this wrapper's own cookie
  std::int64_t next_cookie_ = 0;
  Fifo<Journey*> writing_;
};

SenderChange::State WatchedEndpoint::state(Picoseconds now) const {
  switch (owner_.turn()) {
    case EndpointOwner::Turn::kIdle:
      return State::kIdle;
    case EndpointOwner::Turn::kAwaitsResults:
      return State::kAwaitsResults;
    case EndpointOwner::Turn::kWaiting:
      return now < owner_.awaits_receiver_until_ps() ? State::kAwaitsReceiver : State::kThrottled;
    case EndpointOwner::Turn::kPaced:
      return State::kPaced;
    default:
      return State::kReady;
  }
}

TxDescriptor WatchedEndpoint::packetize(Picoseconds now) {
  const std::int64_t retransmits_before = hca_.counters().retransmits;
  TxDescriptor descriptor = inner_->packetize(now);
  // The adapter adds the global route header only after the packet has been recorded, so add it
  // here.
  if (owner_.connection().added_bytes != 0)
    hca_.link().framing.add_global_header(descriptor.packet);
  note_state(now);
  const ConnectionTracker::Attribution attribution =
      connections_.on_made(owner_.connection(), descriptor.packet,
                           hca_.counters().retransmits > retransmits_before, {now, limits(now)});
  if (tracker_ != nullptr)
    tracker_->on_made({hca_.host(), owner_.port()}, descriptor.packet, attribution);
  if (attribution.journey != nullptr || descriptor.cookie != TxDescriptor::kNoCookie)
    unsent_[next_cookie_] = {std::exchange(descriptor.cookie, next_cookie_), attribution.journey};
  ++next_cookie_;
  return descriptor;
}

void WatchedEndpoint::on_transmit(const PacketHeaders& packet, std::int64_t cookie,
                                  const TxTimes& times) {
  const auto entry = unsent_.extract(cookie);
  if (!entry) return;  // the packet is of an earlier queue pair with this number
  const auto [inner_cookie, journey] = entry.mapped();
  if (journey != nullptr) {
    journey->packet.sent_ps = packet.sent_ps;
    journey->steps[0].end_ps = journey->steps[1].begin_ps = times.fetched_ps;
  }
  if (inner_cookie != TxDescriptor::kNoCookie) inner_->on_transmit(packet, inner_cookie, times);
  note_state(hca_.scheduler().now());
}

RxDescriptor WatchedEndpoint::receive(const Packet& packet, Picoseconds now) {
  Journey* journey = arrive(packet);
  RxDescriptor descriptor = inner_->receive(packet, now);
  note_state(now);
  if (descriptor.is_accepted) connections_.on_accepted(owner_.connection(), packet);
  if (descriptor.is_accepted && tracker_ != nullptr) tracker_->on_accepted(packet);
  if (!descriptor.is_malformed) writing_.push(journey);
  if (journey == nullptr) return descriptor;
  if (descriptor.is_beyond_gap) journey->drop = tracker_->drop_before(packet);
  journey->fate = descriptor.is_accepted     ? Journey::Fate::kAccepted
                  : descriptor.is_beyond_gap ? Journey::Fate::kBeyondGap
                                             : Journey::Fate::kDiscarded;
  return descriptor;
}

void WatchedEndpoint::receive_control(const Packet& packet, Picoseconds now) {
  if (Journey* journey = arrive(packet)) {
    journey->steps.back().end_ps = now;
    journey->fate = Journey::Fate::kAccepted;
  }
  // A reduction engine's acknowledgement does not echo the time of sending.
  if (packet.opcode == Opcode::kAck && packet.source != kReductionEngine)
    connections_.on_round_trip(owner_.connection(), packet.sequence, {now, now - packet.sent_ps});
  inner_->receive_control(packet, now);
  note_state(now);
}

}  // namespace

void watch_endpoints(Hca& hca, ConnectionTracker& connections, PacketTracker* tracker) {
  hca.decorate_endpoints([&hca, &connections, tracker](std::unique_ptr<Endpoint> inner,
                                                       const EndpointOwner& owner) {
    return std::make_unique<WatchedEndpoint>(std::move(inner), owner, hca, connections, tracker);
  });
}

}  // namespace weft
