#include "critical_path.hpp"

#include <algorithm>

namespace weft {
namespace {

std::uint8_t bit_if(bool holds, Milestone milestone) {
  return static_cast<std::uint8_t>((holds ? 1U : 0U) << static_cast<unsigned>(milestone));
}

}  // namespace

struct CriticalPath::Link {
  Link(Cause its_cause, Leg its_leg, bool follows_cause)
      : cause(std::move(its_cause)), leg(std::move(its_leg)), is_behind_cause(follows_cause) {}
  /// Frees the chain in a loop, since recursion along a long chain would overflow the stack.
  ~Link() {
    while (cause.use_count() == 1) cause = std::move(cause->cause);
  }

  Cause cause;
  Leg leg;
  bool is_behind_cause;
};

CriticalPath::Key CriticalPath::key_of(const Message& message) {
  return {message.source, message.destination, message.tag,     message.channel,
          message.bytes,  message.leg,         message.start_ps};
}

void CriticalPath::on_flow_started(const Flow& flow, const FabricPlan& plan) {
  const Message message = servers_.between_gpus(flow.message);
  const auto awaited = static_cast<std::uint8_t>(
      bit_if(true, Milestone::kSent) | bit_if(true, Milestone::kFinished) |
      bit_if(message.tells_receiver, Milestone::kReceived));
  const Picoseconds bytes_ps = time_to_send(plan.framing_of(message).wire_bytes(message),
                                            plan.topology.host_rate(flow.message.source));
  Posted posted{cause_,
                {{flow.id}, message.source, message.destination, message.bytes, message.start_ps},
                awaited,
                flow.near_end().key(),
                flow.best_ps - bytes_ps};
  if (message.tree != kNoTree) {
    posted.operation = operations_posted_[{message.tree, message.source}]++;
    ++operations_[{message.tree, posted.operation}].open_operands;
  }
  posted_.emplace(key_of(message), std::move(posted));
}

void CriticalPath::on_post(const Message& message, Picoseconds now) {
  if (!servers_.carries(message)) return;
  const auto awaited =
      static_cast<std::uint8_t>(bit_if(message.leg == NvlinkLeg::kGpuToGpu, Milestone::kSent) |
                                bit_if(true, Milestone::kReceived));
  posted_.emplace(
      key_of(message),
      Posted{cause_, {{}, message.source, message.destination, message.bytes, now}, awaited});
}

/// Messages that are equal in all their fields are assumed to reach each milestone in the order of
/// posting.
void CriticalPath::on_milestone(const Message& message, Milestone milestone, Picoseconds now) {
  const std::uint8_t bit = bit_if(true, milestone);
  const auto [first, end] = posted_.equal_range(key_of(message));
  const auto entry =
      std::find_if(first, end, [&](const auto& each) { return (each.second.awaited & bit) != 0; });
  if (entry == end) return;
  Posted& posted = entry->second;
  Leg leg = posted.leg;
  leg.end_ps = now;
  leg.milestone = milestone;
  cause_ =
      leg.flows.empty() ? std::make_shared<Link>(posted.cause, leg, false) : link_flow(posted, leg);
  posted.awaited ^= bit;
  if (message.tree != kNoTree) follow_tree(message.tree, posted, milestone, now);
  if (posted.awaited == 0) posted_.erase(entry);
}

CriticalPath::Cause CriticalPath::link_flow(const Posted& posted, const Leg& leg) {
  Cause& ahead = latest_[{posted.queue_pair, leg.milestone}];
  const Picoseconds earliest_ps =
      leg.start_ps + (leg.milestone == Milestone::kSent ? Picoseconds{0} : posted.latency_ps);
  const bool is_behind = ahead && ahead->leg.end_ps > earliest_ps && ahead->leg.flows < leg.flows;
  return ahead = std::make_shared<Link>(is_behind ? ahead : posted.cause, leg, is_behind);
}

/// If the last member to send did so well after this member, that member's operand becomes the
/// cause of this member's result.
void CriticalPath::follow_tree(TreeId tree, Posted& posted, Milestone milestone, Picoseconds now) {
  const auto entry = operations_.find({tree, posted.operation});
  TreeOperation& operation = entry->second;
  if (milestone == Milestone::kSent) {
    posted.sent_ps = now;
    operation.last_sent = cause_;
  } else if (operation.last_sent &&
             operation.last_sent->leg.end_ps - posted.latency_ps > posted.sent_ps) {
    cause_ = operation.last_sent;
    latest_.erase({posted.queue_pair, milestone});
  }
  if (posted.awaited == 0 && --operation.open_operands == 0) operations_.erase(entry);
}

void CriticalPath::on_end(Picoseconds now) {
  end_ps_ = now;
  last_cause_ = cause_;
}

std::vector<Leg> CriticalPath::legs() const {
  std::vector<const Link*> links;
  for (const Link* link = last_cause_.get(); link != nullptr; link = link->cause.get())
    links.push_back(link);
  std::reverse(links.begin(), links.end());
  std::vector<Leg> legs;
  for (const Link* link : links) {
    if (!link->is_behind_cause) {
      legs.push_back(link->leg);
      continue;
    }
    legs.back().flows.push_back(link->leg.flows.front());
    legs.back().bytes += link->leg.bytes;
    legs.back().end_ps = link->leg.end_ps;
  }
  return legs;
}

}  // namespace weft
