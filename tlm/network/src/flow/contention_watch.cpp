#include "contention_watch.hpp"

#include <algorithm>

namespace weft {
namespace {

/// Acknowledgements can make a link that is exactly full seem overloaded by up to this factor.
constexpr double kMinOverload = 1.02;
/// Any switch has room for a few messages of this size at each port.
constexpr Bytes kShortMessageBytes = Bytes{64} * 1024;
constexpr std::size_t kMomentsKept = 5;
/// Amounts within this factor count as equal, so that rounding does not replace the first of two
/// equal amounts.
constexpr double kSameShare = 1 + 1e-6;

/// Where consecutive links carry the same flows, only their acknowledgements decide which link is
/// exactly full. So a link within 2% of full counts as full.
bool is_nearly_full(const FairShares& shares, FairShares::ResourceId id) {
  return shares.load(id) * kMinOverload >= shares.room(id);
}

bool is_worse(const ContendedMoment& a, const ContendedMoment& b) {
  const auto rank = [](const ContendedMoment& moment) {
    return std::tuple(-static_cast<float>(moment.backlog_bytes), moment.peak_ps, moment.port);
  };
  return rank(a) < rank(b);
}

}  // namespace

void ContentionWatch::look(Picoseconds now) {
  outputs_.resize(engine_.shares.resource_count());
  for (const Id id : engine_.shares.touched()) look_at(id, now);
  for (const NodeId node : changed_) follow(node, now);
  changed_.clear();
}

ContentionWatch::Watched& ContentionWatch::note_change(NodeId node, Picoseconds now) {
  Watched& state = watched(node);
  if (std::exchange(state.has_changed, true)) return state;
  state.fullest_overload = 0;
  changed_.push_back(node);
  if (state.episode) extend(*state.episode, state.queueing, now);
  return state;
}

/// Updates one output. The old amounts are removed from their own switch first, because new routes
/// may have given a trunk's number to another switch.
void ContentionWatch::look_at(Id id, Picoseconds now) {
  if (const Output old = std::exchange(outputs_[id], {}); old.carried > 0 || old.excess > 0) {
    Watched& state = note_change(old.node, now);
    state.carried -= old.carried;
    state.overloaded_outputs -= old.excess > 0 ? 1 : 0;
    state.excess = state.overloaded_outputs == 0 ? 0 : state.excess - old.excess;
  }
  const FairShares& shares = engine_.shares;
  const auto outlet = shares.load(id) > 0 ? engine_.resources.outlet_of(id) : std::nullopt;
  if (!outlet || engine_.plan.topology.is_host(outlet->first.node) || shares.capacity(id) == 0)
    return;
  const double offered = is_nearly_full(shares, id) ? offered_to(id) : shares.load(id);
  const double overload = offered / shares.room(id);
  const auto devices = static_cast<double>(outlet->devices);
  const Output& output =
      outputs_[id] = {outlet->first.node,
                      engine_.resources.trunk(outlet->first) == id ? shares.load(id) / devices : 0,
                      overload > kMinOverload ? (offered - shares.room(id)) / devices : 0};
  Watched& state = note_change(output.node, now);
  state.carried += output.carried;
  state.excess += output.excess;
  state.overloaded_outputs += output.excess > 0 ? 1 : 0;
  if (overload > state.fullest_overload * kSameShare) {
    state.fullest_overload = overload;
    state.fullest_port = outlet->first.port;
  }
  if (output.excess == 0) return;
  if (!so_far_.blocking_port && blocks_others(id)) so_far_.blocking_port = outlet->first;
  if (!so_far_.dropping_port && would_drop(id)) so_far_.dropping_port = outlet->first;
  if (!so_far_.absorbing_port && has_only_short_messages(id))
    so_far_.absorbing_port = outlet->first;
}

/// The rate that the flows would offer to this resource if it did not limit them. A flow that is
/// limited here would speed up, with its sender's other flows, until the sender was full. A slower
/// flow is limited elsewhere, and offers only its present rate.
double ContentionWatch::offered_to(Id id) const {
  const FairShares& shares = engine_.shares;
  double highest = 0;
  shares.for_each_user(id, [&](FairShares::ClaimId claim, double /*amount*/) {
    highest = std::max(highest, shares.rate(claim));
  });
  double offered = 0;
  shares.for_each_user(id, [&](FairShares::ClaimId claim, double amount) {
    const bool is_held =
        shares.bottleneck(claim) == id || shares.rate(claim) * kSameShare > highest;
    offered += amount * (is_held ? arriving_rate(claim, id) : shares.rate(claim));
  });
  return offered;
}

/// The rate at which a flow would reach a resource. If an earlier link is full, the flow gets only
/// its share of that link, and queues there.
double ContentionWatch::arriving_rate(FairShares::ClaimId claim, Id id) const {
  const FairShares& shares = engine_.shares;
  const Load& load = engine_.transfers.routed_stream_of(claim).load;
  const auto fed = std::lower_bound(load.feeders.begin(), load.feeders.end(), std::pair(id, Id{0}));
  if (fed != load.feeders.end() && fed->first == id && is_nearly_full(shares, fed->second))
    return shares.rate(claim);
  double rate = engine_.transfers.unheld_rate(claim);
  for (auto use = load.uses.begin(); load.strands == 1 && use->resource != id; ++use) {
    if (!is_nearly_full(shares, use->resource)) continue;
    const double share = shares.room(use->resource) / use->amount /
                         static_cast<double>(shares.user_count(use->resource));
    rate = std::min(rate, std::max(share, shares.rate(claim)));
  }
  return rate;
}

/// True if lossless flows that are held here may block other traffic on an earlier link. The
/// victims of a stream may be its own strands. The code relies on a single message's uses being in
/// the order of its path.
bool ContentionWatch::blocks_others(Id id) const {
  const FairShares& shares = engine_.shares;
  const LinkConfig& link = engine_.plan.link;
  std::map<Id, std::size_t> users_held;  // by the earlier link
  bool has_stream = false;
  shares.for_each_user(id, [&](FairShares::ClaimId claim, double /*amount*/) {
    const RoutedStream& routed = engine_.transfers.routed_stream_of(claim);
    if (!link.is_lossless(routed.load.lane)) return;
    has_stream = has_stream || routed.load.strands > 1;
    for (auto use = routed.load.uses.begin(); use->resource != id; ++use) {
      if (routed.load.strands == 1 && engine_.resources.outlet_of(use->resource))
        ++users_held[use->resource];
    }
  });
  return has_stream || std::any_of(users_held.begin(), users_held.end(), [&](const auto& entry) {
           return shares.user_count(entry.first) > entry.second;
         });
}

/// The capacity that a switch's inputs have to spare. If its inputs are full too, the queues are in
/// the devices before the switch.
double ContentionWatch::spare_input_of(NodeId node, double carried) const {
  const Topology& topology = engine_.plan.topology;
  double capacity = 0;
  for (PortRef end{node}; end.port < topology.port_count(node); ++end.port)
    capacity += engine_.shares.capacity(engine_.resources.link(topology.far_end(end)));
  return capacity > carried * kMinOverload ? capacity - carried : 0;
}

bool ContentionWatch::would_drop(Id id) const {
  const LinkConfig& link = engine_.plan.link;
  bool drops = false;
  engine_.shares.for_each_user(id, [&](FairShares::ClaimId claim, double /*amount*/) {
    const Load& load = engine_.transfers.routed_stream_of(claim).load;
    const Message& message = *load.in_fabric;
    const CongestionScheme& scheme = engine_.plan.hca_config(message.source).congestion;
    const bool is_controlled =
        (scheme.make_control || scheme.make_control_in || scheme.make_receiver) &&
        message.transport == ServiceType::kReliable && message.mode != DeliveryMode::kIdempotent;
    drops = drops || (!is_controlled && !link.is_lossless(load.lane));
  });
  return drops;
}

bool ContentionWatch::has_only_short_messages(Id id) const {
  Bytes longest_bytes = 0;
  engine_.shares.for_each_user(id, [&](FairShares::ClaimId claim, double /*amount*/) {
    longest_bytes =
        std::max(longest_bytes, engine_.transfers.routed_stream_of(claim).load.in_fabric->bytes);
  });
  return longest_bytes <= kShortMessageBytes;
}

void ContentionWatch::follow(NodeId node, Picoseconds now) {
  Watched& state = watched(node);
  const ContendedMoment present{{node, state.fullest_port}, now, now, now, state.fullest_overload};
  state.has_changed = false;
  if (is_busiest_now_ && busiest_.port.node == node && state.carried * kSameShare < max_carried_) {
    busiest_.end_ps = now;
    is_busiest_now_ = false;
  } else if (state.carried > max_carried_ * kSameShare) {
    max_carried_ = state.carried;
    busiest_ = present;
    is_busiest_now_ = true;
  }

  state.queueing =
      state.excess > 0 ? std::min(state.excess, spare_input_of(node, state.carried)) : 0;
  if (state.queueing == 0) {
    if (state.episode) record(*state.episode, state.record, so_far_.moments);
    return state.episode.reset();
  }
  Episode& episode = state.episode ? *state.episode : state.episode.emplace(Episode{present});
  if (state.queueing <= episode.peak_excess * kSameShare) return;
  episode.peak_excess = state.queueing;
  episode.moment.peak_ps = now;
  if (present.overload < episode.moment.overload) return;
  episode.moment.port = present.port;
  episode.moment.overload = present.overload;
}

void ContentionWatch::extend(Episode& episode, double excess, Picoseconds now) {
  episode.queued_bytes +=
      excess * static_cast<double>(now - std::exchange(episode.moment.end_ps, now));
}

void ContentionWatch::record(const Episode& episode, Contention::OfSwitch& of_switch,
                             std::vector<ContendedMoment>& moments) {
  ContendedMoment moment = episode.moment;
  moment.backlog_bytes = std::min(
      episode.queued_bytes, episode.peak_excess * static_cast<double>(ContendedMoment::kJudgedPs));
  if (moment.backlog_bytes == 0) return;
  of_switch.total_ps += moment.end_ps - moment.start_ps;
  if (is_worse(moment, of_switch.worst)) of_switch.worst = moment;

  const auto is_near = [&](const ContendedMoment& other) {
    return other.peak_ps < moment.peak_ps + ContendedMoment::kJudgedPs &&
           moment.peak_ps < other.peak_ps + ContendedMoment::kJudgedPs;
  };
  const auto place = std::upper_bound(moments.begin(), moments.end(), moment, is_worse);
  if (std::any_of(moments.begin(), place, is_near)) return;
  const auto after = moments.insert(place, moment) + 1;
  moments.erase(std::remove_if(after, moments.end(), is_near), moments.end());
  if (moments.size() > kMomentsKept) moments.pop_back();
}

Contention ContentionWatch::until(Picoseconds now) const {
  Contention contention = so_far_;
  for (Watched state : switches_) {
    if (state.episode) {
      extend(*state.episode, state.queueing, std::max(now, state.episode->moment.end_ps));
      record(*state.episode, state.record, contention.moments);
    }
    if (state.record.total_ps > 0) contention.switches.push_back(state.record);
  }
  std::sort(contention.switches.begin(), contention.switches.end(),
            [](const auto& a, const auto& b) { return is_worse(a.worst, b.worst); });
  if (contention.moments.empty() && max_carried_ > 0) {
    contention.moments.push_back(busiest_);
    if (is_busiest_now_) contention.moments.back().end_ps = now;
  }
  return contention;
}

}  // namespace weft
