#include "packet_chain.hpp"

#include <algorithm>
#include <cmath>

#include "interruptions.hpp"
#include "sender_waits.hpp"

namespace weft {
namespace {

using Kind = PacketStep::Kind;

/// When a packet's journey ended. Unset if the packet is still in flight or was dropped.
std::optional<Picoseconds> end_of(const Journey& journey) {
  if (journey.fate == Journey::Fate::kOnItsWay || journey.fate == Journey::Fate::kDropped ||
      journey.steps.back().end_ps == kNever)
    return std::nullopt;
  return journey.steps.back().end_ps;
}

class PacketChain {
 public:
  PacketChain(const FollowedFlow& followed, const BestPace& pace, const PortWaits& ports,
              const FabricPlan& plan)
      : followed_(followed),
        message_(followed.flow.message),
        pace_(pace),
        plan_(plan),
        requests_(followed.requests, followed.answers,
                  message_.transport == ServiceType::kReliable),
        responses_(followed.responses, {}, true),
        ports_(ports) {}

  Losses follow(Milestone milestone, Picoseconds time) &&;

 private:
  /// The point that the walk has reached: a time within one step of a packet. Without a step, the
  /// time is before the packet was made.
  struct Link {
    const Train* train = nullptr;  ///< null for an answer
    // the index in the train; the train's size means a packet not yet made
    std::size_t packet = 0;
    const Journey* journey = nullptr;
    std::optional<std::size_t> step;
    Picoseconds time = 0;
  };
  using Next = std::optional<Link>;

  static Link at_end(const Train& train, std::size_t packet);
  const Train& data() const {
    return message_.operation == Operation::kRead ? responses_ : requests_;
  }

  void walk(Milestone milestone, Picoseconds time);

  // These find the link at which the walk starts.
  Next from_last_sent(Picoseconds time);
  Next from_last_landed(const Train& train, HostId host, Picoseconds time);
  Next from_completion(Picoseconds time);
  Next from_next_due(Picoseconds time);
  bool has_all_landed() const;

  // These account for one link of the chain, and return the link before it.
  Next through_step(const Link& link);
  Next through_queue(const Link& link);
  Next through_stage(const Link& link, Picoseconds min_end_ps, const Reason& reason, Losses& alone);
  Next through_pipeline(const Link& link);
  Next over_link(const Link& link, Picoseconds head_ps);
  Next to_trigger(const Link& link);
  bool was_asked_for_anew(const Link& link) const;
  Next through_turn(const Link& link);
  Next to_request(Picoseconds time, const Journey* answer);

  Picoseconds pass_packet(const Train& train, std::size_t packet, const PacketStep* wire,
                          Interval interval);
  Reason reason_for_slowness(const Train& train, const PacketStep& wire,
                             Picoseconds paced_ps) const;
  void blame_sender(const Link& link, Interval wait);
  Next give_up(Picoseconds time);

  const FollowedFlow& followed_;
  const Message& message_;
  const BestPace& pace_;
  const FabricPlan& plan_;
  Train requests_;
  Train responses_;
  Losses losses_;
  Losses host_latencies_;  ///< the best time includes the fixed part of these
  const PortWaits& ports_;
  /// Even at its best, the flow needs its pace for each useful packet that the walk has passed. It
  /// also needs that for the packets in between that the walk never meets, because they took other
  /// paths. `owed_ps_` is the part of that time which has not yet fitted into an interval. It is
  /// subtracted from the next waits.
  std::vector<bool> passed_requests_ = std::vector<bool>(requests_.size());
  std::vector<bool> passed_responses_ = std::vector<bool>(responses_.size());
  std::size_t first_passed_ = 0;
  Picoseconds owed_ps_ = 0;
};

constexpr std::string_view kWriting = "writing the data to its memory";
constexpr std::string_view kCompleting = "telling its software";

/// Walks twice. The first walk only finds which packets the chain passes.
Losses PacketChain::follow(Milestone milestone, Picoseconds time) && {
  walk(milestone, time);
  losses_ = host_latencies_ = {};
  owed_ps_ = 0;
  walk(milestone, time);
  host_latencies_.take_off(static_cast<double>(pace_.hosts_ps()));
  losses_.take_off(static_cast<double>(pace_.tree_ps()), Cause::kReduction);
  losses_.add(host_latencies_);
  return std::move(losses_);
}

void PacketChain::walk(Milestone milestone, Picoseconds time) {
  Next link = milestone == Milestone::kSent       ? from_last_sent(time)
              : milestone == Milestone::kGivenUp  ? from_next_due(time)
              : milestone == Milestone::kFinished ? from_completion(time)
              : message_.tree != kNoTree
                  ? from_last_landed(responses_, message_.source, time)
                  : from_last_landed(data(), followed_.flow.data_receiver().host, time);
  if (link && link->train == nullptr) {
    while (link && link->train == nullptr) link = through_step(*link);
    losses_.mark_as_answer();
  }
  for (const Train* train = nullptr; link;
       link = link->step ? through_step(*link) : through_turn(*link)) {
    if (std::exchange(train, link->train) == link->train) continue;
    // The best time of a flow that has ended includes all its packets, even those that overtook
    // this packet.
    const bool has_all = milestone != Milestone::kGivenUp && train == &data();
    first_passed_ = has_all ? train->size() - 1 : link->packet;
  }
}

PacketChain::Link PacketChain::at_end(const Train& train, std::size_t packet) {
  const Journey& journey = train[packet];
  return {&train, packet, &journey, journey.steps.size() - 1, journey.steps.back().end_ps};
}

PacketChain::Next PacketChain::from_last_sent(Picoseconds time) {
  for (std::size_t packet = requests_.size(); packet-- > 0;) {
    const Journey& journey = requests_[packet];
    if (journey.packet.ends_message && !journey.is_repeat && journey.steps.size() > 2 &&
        journey.steps[2].begin_ps <= time) {
      host_latencies_.add({Cause::kHost, message_.source, kCompleting},
                          time - journey.steps[2].end_ps);
      blame_interruptions(journey, journey.steps[2], kNever, losses_);
      return Link{&requests_, packet, &journey, 2, journey.steps[2].begin_ps};
    }
  }
  return from_next_due(time);
}

PacketChain::Next PacketChain::from_last_landed(const Train& train, HostId host, Picoseconds time) {
  Next last;
  for (std::size_t packet = 0; packet < train.size(); ++packet) {
    const auto end_ps = end_of(train[packet]);
    if (train[packet].fate == Journey::Fate::kAccepted && end_ps && *end_ps <= time &&
        (!last || *end_ps >= last->time))
      last = at_end(train, packet);
  }
  if (!last) return give_up(time);
  // A work request completes no sooner than the requests ahead of it on the queue pair.
  const Picoseconds ended_ps = followed_.flow.timeline.end_of(Stage::kNetwork);
  const Picoseconds notified_ps =
      host == message_.source ? std::clamp(ended_ps, last->time, time) : last->time;
  losses_.add({Cause::kTransport, host, "it ends only after what is ahead of it on its queue pair"},
              notified_ps - last->time);
  host_latencies_.add({Cause::kHost, host, kCompleting}, time - notified_ps);
  return last;
}

PacketChain::Next PacketChain::from_completion(Picoseconds time) {
  if (message_.transport != ServiceType::kReliable) return from_last_sent(time);
  if (message_.operation == Operation::kRead || message_.tree != kNoTree)
    return from_last_landed(responses_, message_.source, time);
  const Picoseconds ended_ps = followed_.flow.timeline.end_of(Stage::kNetwork);
  const auto& answers = followed_.answers;
  const auto last = std::find_if(answers.rbegin(), answers.rend(), [&](const Journey* answer) {
    return end_of(*answer) == ended_ps && answer->packet.opcode != Opcode::kCnp;
  });
  if (last == answers.rend()) return from_last_landed(requests_, message_.source, time);
  host_latencies_.add({Cause::kHost, message_.source, kCompleting}, time - ended_ps);
  return Link{nullptr, 0, *last, (*last)->steps.size() - 1, ended_ps};
}

/// Starts from the oldest packet in flight, or else from the next packet to be made.
PacketChain::Next PacketChain::from_next_due(Picoseconds time) {
  const auto if_on_its_way = [&](const Train* train, std::size_t packet,
                                 const Journey& journey) -> Next {
    const std::vector<PacketStep>& steps = journey.steps;
    if (steps.front().begin_ps > time || journey.fate == Journey::Fate::kDropped ||
        end_of(journey).value_or(kNever) <= time ||
        (message_.transport != ServiceType::kReliable && steps.size() > 2))
      return std::nullopt;
    std::size_t step = 0;
    while (step + 1 < steps.size() && steps[step + 1].begin_ps <= time) ++step;
    return Link{train, packet, &journey, step, time};
  };
  for (const Train* train : {&responses_, &requests_}) {
    for (std::size_t packet = 0; packet < train->size(); ++packet) {
      if (Next link = if_on_its_way(train, packet, (*train)[packet])) return link;
    }
  }
  for (const Journey* answer : followed_.answers) {
    if (Next link = if_on_its_way(nullptr, 0, *answer)) return link;
  }
  const Train& train = message_.tree == kNoTree && responses_.size() > 0 ? responses_ : requests_;
  if (has_all_landed()) {
    if (message_.operation == Operation::kRead)
      return from_last_landed(train, message_.source, time);
    const Journey* answer = followed_.answers.empty() ? nullptr : followed_.answers.back();
    const Picoseconds arrived_ps = answer != nullptr ? end_of(*answer).value_or(kNever) : kNever;
    if (arrived_ps <= time && answer->steps.front().begin_ps >= end_of(train[train.size() - 1])) {
      host_latencies_.add({Cause::kHost, message_.source, kCompleting}, time - arrived_ps);
      return Link{nullptr, 0, answer, answer->steps.size() - 1, arrived_ps};
    }
  }
  return Link{&train, train.size(), nullptr, std::nullopt, time};
}

bool PacketChain::has_all_landed() const {
  Bytes landed_bytes = 0;
  for (const Journey* journey : data().sending().packets)
    landed_bytes += journey->fate == Journey::Fate::kAccepted ? journey->packet.payload_bytes : 0;
  return landed_bytes >= message_.bytes && followed_.flow.state == Flow::State::kUnfinished;
}

PacketChain::Next PacketChain::through_step(const Link& link) {
  const PacketStep& step = link.journey->steps[*link.step];
  if (step.kind == Kind::kQueue) return through_queue(link);
  if (step.kind == Kind::kPipeline) return through_pipeline(link);
  if (step.kind == Kind::kWire) {
    if (*link.step == 0) return to_trigger(link);
    if (link.journey->steps[*link.step - 1].kind == Kind::kWire)
      return over_link(link, step.begin_ps);
    return Link{link.train, link.packet, link.journey, *link.step - 1, step.begin_ps};
  }
  const bool is_fetch = step.kind == Kind::kFetch;
  const Reason reason{Cause::kHost, step.port.node, is_fetch ? kNotReady : kWriting};
  const Picoseconds min_ps =
      link.train != nullptr ? std::min(link.train->stage_of(step).min_ps, link.time - step.begin_ps)
                            : Picoseconds{0};
  if (Next ahead = through_stage(link, step.begin_ps + min_ps, reason, host_latencies_))
    return ahead;
  host_latencies_.add(reason, min_ps);
  if (is_fetch) return Link{link.train, link.packet, link.journey, std::nullopt, step.begin_ps};
  const PacketStep& wire = link.journey->steps[*link.step - 1];
  blame_interruptions(*link.journey, wire, kNever, losses_);
  return over_link(link, step.begin_ps - (wire.end_ps - wire.begin_ps));
}

PacketChain::Next PacketChain::through_queue(const Link& link) {
  const PacketStep& step = link.journey->steps[*link.step];
  const Reason idle =
      plan_.topology.is_host(step.port.node)
          ? Reason{Cause::kHost, step.port.node, kNotReady}
          : Reason{
                Cause::kSwitch, step.port,
                "the port was free, but the crossbar or the datapath had not brought the packet"};
  if (link.train != nullptr) {
    const Train::Stage& stage = link.train->stage_of(step);
    if (const Train::Place* ahead = stage.before({link.time, link.packet})) {
      const Journey& other = (*link.train)[ahead->packet];
      const PacketStep& wire = other.steps[ahead->step + 1];
      if (wire.end_ps > step.begin_ps) {
        const Picoseconds passed_ps =
            pass_packet(*link.train, ahead->packet, &wire, {ahead->end_ps, link.time});
        ports_.blame(step.port, step.lane, {passed_ps, link.time}, idle, losses_);
        return Link{link.train, ahead->packet, &other, ahead->step, ahead->end_ps};
      }
    }
  }
  ports_.blame(step.port, step.lane, {step.begin_ps, link.time}, idle, losses_);
  return Link{link.train, link.packet, link.journey, *link.step - 1, step.begin_ps};
}

/// Accounts for a step that could have ended at `min_end_ps`. If the packet ahead was still in the
/// same stage at that time, returns that packet. Otherwise the wait is added to `alone`.
PacketChain::Next PacketChain::through_stage(const Link& link, Picoseconds min_end_ps,
                                             const Reason& reason, Losses& alone) {
  if (link.train != nullptr) {
    const Train::Stage& stage = link.train->stage_of(link.journey->steps[*link.step]);
    const Train::Place* ahead = stage.before({link.time, link.packet});
    if (ahead != nullptr && ahead->end_ps > min_end_ps) {
      losses_.add(reason, link.time - pass_packet(*link.train, ahead->packet, nullptr,
                                                  {ahead->end_ps, link.time}));
      return Link{link.train, ahead->packet, &(*link.train)[ahead->packet], ahead->step,
                  ahead->end_ps};
    }
  }
  alone.add(reason, link.time - min_end_ps);
  return std::nullopt;
}

PacketChain::Next PacketChain::through_pipeline(const Link& link) {
  const std::vector<PacketStep>& steps = link.journey->steps;
  const PacketStep& step = steps[*link.step];
  if (*link.step == 0) return to_trigger(link);
  const PacketStep& wire = steps[*link.step - 1];
  Picoseconds intake_ps = wire.end_ps - wire.begin_ps;
  if (*link.step + 1 < steps.size()) {
    intake_ps =
        plan_.switch_config(step.port.node)
            .pipeline.intake_delay(plan_.topology.link(step.port).cable.rate,
                                   plan_.topology.link(steps[*link.step + 1].port).cable.rate,
                                   link.journey->packet.frame_bytes, intake_ps);
  }
  const Next ahead = through_stage(
      link, step.begin_ps + intake_ps + plan_.switch_latency_ps(step.port.node),
      {Cause::kSwitch, step.port, "its pipeline's lookups, datapath or clock edges"}, losses_);
  if (!ahead && intake_ps == wire.end_ps - wire.begin_ps)
    blame_interruptions(*link.journey, wire, kNever, losses_);
  return ahead ? ahead : over_link(link, step.begin_ps);
}

/// Goes back over a link, to the previous step, in which the packet was on the wire. The packet's
/// first bit reached the present step at `head_ps`.
PacketChain::Next PacketChain::over_link(const Link& link, Picoseconds head_ps) {
  const PacketStep& step = link.journey->steps[*link.step];
  const PacketStep& wire = link.journey->steps[*link.step - 1];
  const NodeId peer = plan_.topology.link(wire.port).peer;
  const Picoseconds late_ps =
      head_ps - wire.begin_ps - plan_.port_config(wire.port).latency_out_ps();
  if (step.kind == Kind::kWire && step.port == wire.port) {
    losses_.add({Cause::kRepeats, wire.port, kReplayed}, head_ps - wire.begin_ps);
  } else if (!plan_.topology.is_host(peer) &&
             (step.port.node != peer || step.kind == Kind::kWire)) {
    const Picoseconds onward_ps =
        step.port.node != peer ? plan_.port_config(step.port).latency_in_ps() : Picoseconds{0};
    losses_.add({Cause::kSwitch, peer, "within a model that does not show its queues"},
                late_ps - plan_.switch_latency_ps(peer) - onward_ps);
  } else {
    losses_.add({Cause::kPath, wire.port, "something in the link delayed it"}, late_ps);
  }
  return Link{link.train, link.packet, link.journey, *link.step - 1, wire.begin_ps};
}

/// Goes from the first step of an answer, or of a tree's result, to the request that triggered it.
PacketChain::Next PacketChain::to_trigger(const Link& link) {
  const PacketStep& first = link.journey->steps.front();
  const Next request = to_request(first.begin_ps, link.journey);
  if (!request) return give_up(first.begin_ps);
  const Interval wait{request->time, first.begin_ps};
  if (message_.tree != kNoTree) {
    losses_.add({Cause::kReduction, request->journey->steps.back().port.node, kTreeWaited},
                wait.to_ps - wait.from_ps);
  } else {
    const Reason delayed{Cause::kTransport, first.port.node,
                         "the receiver had not yet acknowledged it"};
    ports_.blame(first.port, first.lane, wait,
                 requests_.lost_answer(wait.from_ps, wait.to_ps).value_or(delayed), losses_);
  }
  return request;
}

/// Goes to the request that the answer echoes, or else to the last request that had arrived by
/// `time`.
PacketChain::Next PacketChain::to_request(Picoseconds time, const Journey* answer) {
  Next last;
  for (std::size_t packet = 0; packet < requests_.size(); ++packet) {
    const auto end_ps = end_of(requests_[packet]);
    if (!end_ps || *end_ps > time) continue;
    if (answer != nullptr && message_.tree == kNoTree &&
        requests_[packet].packet.sent_ps == answer->packet.sent_ps)
      return at_end(requests_, packet);
    if (!last || *end_ps >= last->time) last = at_end(requests_, packet);
  }
  return last;
}

/// True if the responder was idle before it made this response, so that a new request must have
/// triggered it.
bool PacketChain::was_asked_for_anew(const Link& link) const {
  if (link.train != &responses_ || link.journey == nullptr || link.journey->is_repeat) return false;
  const Picoseconds before_ps = responses_[link.packet - 1].steps.front().begin_ps;
  return std::prev(responses_.change_after(before_ps))->state == SenderChange::State::kIdle;
}

/// Goes from the making of a packet to the making of the previous packet, or to whatever started
/// the sending.
PacketChain::Next PacketChain::through_turn(const Link& link) {
  const Train& train = *link.train;
  if (link.packet > 0 && !was_asked_for_anew(link)) {
    const Journey& before = train[link.packet - 1];
    const Picoseconds made_ps = std::min(before.steps.front().begin_ps, link.time);
    // An adapter that fetches payloads by DMA makes its packets before the wire is free, so the
    // wire does not time them.
    const bool is_timed_by_wire = before.steps.size() > 2 && (before.steps[2].begin_ps == made_ps ||
                                                              train.waste_of(link.packet - 1));
    const PacketStep* wire = is_timed_by_wire ? &before.steps[2] : nullptr;
    blame_sender(link,
                 {pass_packet(train, link.packet - 1, wire, {made_ps, link.time}), link.time});
    return Link{&train, link.packet - 1, &before, std::nullopt, made_ps};
  }
  if (&train == &responses_) {
    const Next request = to_request(link.time, nullptr);
    if (!request) return give_up(link.time);
    blame_sender(link, {request->time, link.time});
    return request;
  }
  const Picoseconds appended_ps = std::min(followed_.appended_ps, link.time);
  blame_sender(link, {appended_ps, link.time});
  host_latencies_.add(
      {Cause::kHost, message_.source, "posting the request, and fetching its descriptor"},
      appended_ps - message_.start_ps);
  return std::nullopt;
}

/// An interval begins with the packet ahead, which was on `wire` or, if that is null, in another
/// stage. This accounts for that packet's share of the interval, and returns the time at which the
/// rest of the interval begins.
Picoseconds PacketChain::pass_packet(const Train& train, std::size_t packet, const PacketStep* wire,
                                     Interval interval) {
  const Picoseconds length_ps = interval.to_ps - interval.from_ps;
  const Picoseconds paced_ps = pace_.time_for(train[packet].packet);
  const Picoseconds wire_ps =
      wire != nullptr ? std::min(length_ps, wire->end_ps - wire->begin_ps) : Picoseconds{0};
  if (const std::optional<Reason>& waste = train.waste_of(packet)) {
    const Picoseconds wasted_ps = wire != nullptr ? wire_ps : std::min(length_ps, paced_ps);
    losses_.add(*waste, wasted_ps);
    return interval.from_ps + wasted_ps;
  }
  std::vector<bool>& is_passed = &train == &requests_ ? passed_requests_ : passed_responses_;
  is_passed[packet] = true;
  owed_ps_ += paced_ps;
  for (; first_passed_ > packet; --first_passed_) {
    const std::size_t other = first_passed_ - 1;
    if (!is_passed[other] && !train.waste_of(other))
      owed_ps_ += pace_.time_for(train[other].packet);
  }
  const Picoseconds own_ps = std::min(length_ps, owed_ps_);
  owed_ps_ -= own_ps;
  // a link carries fractions of a picosecond forward
  if (wire != nullptr && wire_ps > own_ps + 1) {
    const Picoseconds held_ps =
        blame_interruptions(train[packet], *wire, wire_ps - own_ps, losses_);
    losses_.add(reason_for_slowness(train, *wire, paced_ps), wire_ps - own_ps - held_ps);
  }
  return interval.from_ps + std::max(own_ps, wire_ps);
}

/// Says why a link was slower than the flow's best pace. If the sender has several ports and the
/// link was fast enough for one port's share, then the link carried another port's share too.
Reason PacketChain::reason_for_slowness(const Train& train, const PacketStep& wire,
                                        Picoseconds paced_ps) const {
  const HostId sender = train[0].packet.source;
  const PortId ports = plan_.topology.is_host(sender) ? plan_.topology.used_ports(sender) : 1;
  if (ports == 1 || wire.end_ps - wire.begin_ps > (paced_ps + 1) * ports)
    return {Cause::kPath, wire.port, kSlowLink};
  return {Cause::kPath, train.least_used_port(sender, ports),
          "this port, or its plane, carried less than its share"};
}

void PacketChain::blame_sender(const Link& link, Interval wait) {
  SenderWaits{*link.train, responses_, message_, plan_, ports_}.blame(link.packet, wait, losses_,
                                                                      host_latencies_);
}

/// Attributes all the earlier time to "other". This happens when the chain is broken, as by an
/// adapter that is not Weft's own model.
PacketChain::Next PacketChain::give_up(Picoseconds time) {
  losses_.add({Cause::kOther, message_.source, "its packets could not be followed"},
              time - message_.start_ps);
  return std::nullopt;
}

}  // namespace

Losses losses_until(Milestone milestone, Picoseconds time, const FollowedFlow& followed,
                    const BestPace& pace, const PortWaits& ports, const FabricPlan& plan) {
  return PacketChain(followed, pace, ports, plan).follow(milestone, time);
}

}  // namespace weft
