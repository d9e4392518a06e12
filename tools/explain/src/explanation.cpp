#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/explain/explanation.hpp>

#include "packet_chain.hpp"

namespace weft {
namespace {

Picoseconds whole_ps(double ps) { return std::llround(ps); }

/// Builds an explanation from the packet journeys that a recorder has kept.
class Explainer {
 public:
  Explainer(const RunPlan& plan, const JourneyRecorder& recorder, Picoseconds end_ps)
      : plan_(plan), recorder_(recorder), paths_(plan.fabric), end_ps_(end_ps) {}

  Explanation of_flow(Subject subject) const;
  Explanation of_job(Subject subject) const;

 private:
  Losses losses_of(const Leg& leg) const;

  const RunPlan& plan_;
  const JourneyRecorder& recorder_;
  PathModel paths_;
  Picoseconds end_ps_;
};

/// Adjusts a flow's losses so that they add up to `lost_ps`. Returns the time that it subtracted,
/// which is the overlap.
Picoseconds reconcile(Losses& losses, Picoseconds lost_ps, HostId source) {
  const Picoseconds overlap_ps = whole_ps(losses.total_ps()) - lost_ps;
  losses.take_off(losses.total_ps() - static_cast<double>(lost_ps));
  losses.add({Cause::kPath, source,
              "its packets took longer than the best time counts on, without waiting"},
             -overlap_ps);
  return std::max<Picoseconds>(0, overlap_ps);
}

void describe_packets(const FollowedFlow& followed, Picoseconds end_ps, Explanation& explanation) {
  std::map<std::vector<PortRef>, std::int64_t> routes;
  std::vector<PortRef> longest;
  const bool is_reliable = followed.flow.message.transport == ServiceType::kReliable;
  for (const Journey* journey : followed.data().packets) {
    std::vector<PortRef> ports;
    for (const PacketStep& step : journey->steps) {
      if (step.kind == PacketStep::Kind::kWire && (ports.empty() || !(ports.back() == step.port)))
        ports.push_back(step.port);
    }
    const bool was_taken =
        journey->fate == Journey::Fate::kAccepted || journey->fate == Journey::Fate::kReduced;
    if (is_reliable ? was_taken && journey->steps.back().begin_ps <= end_ps : !ports.empty())
      explanation.delivered_bytes += journey->packet.payload_bytes;
    ++explanation.packets;
    explanation.repeats += journey->is_repeat ? 1 : 0;
    explanation.marks += was_taken && journey->marked_at ? 1 : 0;
    if (was_taken) ++routes[ports];
    if (ports.size() > longest.size()) longest = ports;
  }
  explanation.delivered_bytes = std::min(explanation.delivered_bytes, followed.flow.message.bytes);
  for (const auto& [ports, packets] : routes) explanation.routes.push_back({ports, packets});
  if (routes.empty() && !longest.empty()) explanation.routes.push_back({longest, 0});
  std::stable_sort(explanation.routes.begin(), explanation.routes.end(),
                   [](const auto& a, const auto& b) { return a.packets > b.packets; });
}

Explanation Explainer::of_flow(Subject subject) const {
  const FollowedFlow& followed = recorder_.flows().at(*subject.flow);
  const Flow& flow = followed.flow;
  const bool has_completed = flow.state == Flow::State::kCompleted;
  const Picoseconds end_ps = flow.state == Flow::State::kUnfinished ? end_ps_ : flow.finish_ps;
  Explanation explanation{std::move(subject), end_ps - flow.message.start_ps};
  explanation.flow = flow;
  describe_packets(followed, end_ps, explanation);
  const BestPace pace(plan_.fabric, paths_, flow);
  explanation.best_ps =
      has_completed ? flow.best_ps
                    : std::min(explanation.time_ps, pace.best_for(explanation.delivered_bytes));
  explanation.losses =
      losses_until(has_completed ? Milestone::kFinished : Milestone::kGivenUp, end_ps, followed,
                   pace, {plan_.fabric, recorder_, {flow.id}}, plan_.fabric);
  explanation.overlap_ps =
      reconcile(explanation.losses, explanation.time_ps - explanation.best_ps, flow.message.source);
  return explanation;
}

/// Merges flows of one queue pair into a single flow.
FollowedFlow joined(const std::vector<FlowId>& ids, const JourneyRecorder& recorder) {
  const FollowedFlow& first = recorder.flows().at(ids.front());
  FollowedFlow all{recorder.flows().at(ids.back()).flow, first.appended_ps};
  all.flow.message.start_ps = first.flow.message.start_ps;
  const auto append = [](auto& list, const auto& more) {
    list.insert(list.end(), more.begin(), more.end());
  };
  for (Sending FollowedFlow::*const end : {&FollowedFlow::requests, &FollowedFlow::responses}) {
    const auto changes = std::make_shared<std::vector<SenderChange>>();
    std::vector<const Journey*>& packets = (all.*end).packets;
    for (const FlowId id : ids) {
      const Sending& sending = recorder.flows().at(id).*end;
      append(packets, sending.packets);
      if (std::exchange((all.*end).changes, sending.changes) != sending.changes)
        append(*changes, *sending.changes);
    }
    (all.*end).changes = changes;
    std::stable_sort(packets.begin(), packets.end(), [](const Journey* a, const Journey* b) {
      return a->steps.front().begin_ps < b->steps.front().begin_ps;
    });
  }
  for (const FlowId id : ids) append(all.answers, recorder.flows().at(id).answers);
  return all;
}

/// A job's data must cross its hosts' links, so waiting on such a link behind the job's other data
/// is not a loss. Neither is waiting on any link behind the job's data from the same host. The
/// losses are also capped, so that the leg keeps the time that its host's ports needed for the
/// job's data.
Losses Explainer::losses_of(const Leg& leg) const {
  const Topology& topology = plan_.fabric.topology;
  const FollowedFlow followed = joined(leg.flows, recorder_);
  const Flow& last = recorder_.flows().at(leg.flows.back()).flow;
  const auto is_due_first = [&](PortRef port, const Occupant& occupant) {
    return occupant.kind == Occupant::Kind::kFlow && occupant.group == last.message.group &&
           (occupant.source == last.message.source || topology.is_host(port.node) ||
            topology.is_host(topology.link(port).peer));
  };
  const PortWaits ports{plan_.fabric, recorder_, leg.flows, is_due_first};
  const bool has_failed =
      leg.milestone == Milestone::kFinished && last.state == Flow::State::kFailed;
  Losses losses = losses_until(has_failed ? Milestone::kGivenUp : leg.milestone, leg.end_ps,
                               followed, BestPace(plan_.fabric, paths_, last), ports, plan_.fabric);
  for (PortRef port{last.message.source, 0}; port.port < topology.used_ports(port.node);
       ++port.port) {
    const Picoseconds needed_ps =
        ports.time_needed_for(last.message.group, port, {leg.start_ps, leg.end_ps});
    losses.take_off(losses.total_ps() - static_cast<double>(leg.end_ps - leg.start_ps - needed_ps));
  }
  return losses;
}

Explanation Explainer::of_job(Subject subject) const {
  const Picoseconds time_ps =
      subject.end_ps - start_of_source(plan_.scenario.settings, plan_.sources[subject.group].name);
  Explanation explanation{std::move(subject), time_ps, time_ps};
  for (Leg& leg : explanation.subject.legs) {
    if (leg.flows.empty()) continue;
    const Losses losses = losses_of(leg);
    leg.lost_ps = whole_ps(losses.total_ps());
    explanation.losses.add(losses);
  }
  explanation.best_ps -= whole_ps(explanation.losses.total_ps());
  return explanation;
}

/// An unreliable flow finishes before its packets arrive.
bool has_packets_on_their_way(const JourneyRecorder& recorder, const Subject& subject) {
  if (!subject.flow) return false;
  const std::vector<const Journey*>& packets = recorder.flows().at(*subject.flow).data().packets;
  return !packets.empty() && packets.back()->fate == Journey::Fate::kOnItsWay &&
         recorder.flows().at(*subject.flow).flow.message.transport != ServiceType::kReliable;
}

void require_own_adapters(Testbench& bench, const Flow& flow) {
  for (const HostId host : {flow.message.source, flow.message.destination}) {
    if (dynamic_cast<const Hca*>(&bench.packet_network().node(host)) != nullptr) continue;
    throw InputError(
        {},
        fmt::format("flow {} cannot be followed, because host{} is not Weft's own adapter", flow.id,
                    host),
        "choose another with --flow");
  }
}

}  // namespace

std::optional<Explanation> explain(Testbench& bench, Subject subject,
                                   const std::function<bool()>& carry_on) {
  std::set<FlowId> open;
  if (subject.flow) open.insert(*subject.flow);
  for (const Leg& leg : subject.legs) {
    open.insert(leg.flows.begin(), leg.flows.end());
  }
  const std::set<FlowId> chosen = open;
  JourneyRecorder recorder(bench, [&](const Flow& flow) { return chosen.count(flow.id) != 0; });
  bench.on_flow_started([&](const Flow& flow) {
    if (chosen.count(flow.id) == 0 || !is_multicast(flow.message.destination)) return;
    throw InputError({"--flow"},
                     fmt::format("flow {} is a multicast, which cannot be followed", flow.id),
                     "choose another");
  });
  bench.on_flow_finished([&](const Flow& flow) { open.erase(flow.id); });
  bool is_wanted = true;
  const Picoseconds end_ps =
      run_alone(bench, [&] {
        return (!open.empty() || has_packets_on_their_way(recorder, subject)) &&
               !recorder.is_full() && (is_wanted = carry_on());
      }).end_ps;
  if (!is_wanted) return std::nullopt;
  recorder.finish(end_ps);

  if (recorder.is_full()) {
    throw InputError(
        {},
        fmt::format("there are over {} packets to follow by {}",
                    with_commas(JourneyRecorder::kMaxJourneys), format_duration(end_ps)),
        "choose a shorter flow with --flow, or --set an earlier stop");
  }
  if (recorder.flows().size() < chosen.size()) {
    const std::int64_t started = bench.statistics().started();
    throw InputError({"--flow"}, fmt::format("there is no flow {}", *chosen.rbegin()),
                     started > 0
                         ? fmt::format("choose one from 0 to {}, as in flows.csv", started - 1)
                         : "none starts before the run ends");
  }
  for (const auto& [id, followed] : recorder.flows()) require_own_adapters(bench, followed.flow);
  const Explainer explainer(bench.plan(), recorder, end_ps);
  return subject.flow ? explainer.of_flow(std::move(subject))
                      : explainer.of_job(std::move(subject));
}

}  // namespace weft
