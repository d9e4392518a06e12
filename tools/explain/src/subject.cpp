#include <set>

#include <weft/explain/subject.hpp>
#include <weft/journeys/journey_recorder.hpp>
#include <weft/runners/study_json.hpp>

#include "best_pace.hpp"
#include "watched_source.hpp"

namespace weft {
namespace {

/// Keeps the flow that has lost the most time. In a tie, it keeps the lowest flow number.
struct Slowest {
  void offer(const Flow& flow, Picoseconds its_lost_ps) {
    if (count++ > 0 && std::pair(its_lost_ps, id) < std::pair(lost_ps, flow.id)) return;
    id = flow.id;
    group = flow.message.group;
    lost_ps = its_lost_ps;
  }

  std::int64_t count = 0;
  FlowId id = 0;
  SourceId group = 0;
  Picoseconds lost_ps = 0;
};

}  // namespace

std::string Subject::to_text() const {
  Json rows = Json::array();
  for (const Leg& leg : legs) {
    rows.push_back({leg.flows, leg.source, leg.destination, count_of(leg.bytes),
                    count_of(leg.start_ps), count_of(leg.end_ps), leg.milestone});
  }
  return Json{flow ? Json(*flow) : Json(), flows_compared, group, count_of(end_ps), rows}.dump();
}

Subject Subject::from_text(const std::string& text) {
  const Json json = Json::parse(text);
  Subject subject{json[0].is_null() ? std::nullopt : std::optional(json[0].get<FlowId>()), json[1],
                  json[2], json[3].get<std::int64_t>()};
  for (const Json& row : json[4]) {
    subject.legs.push_back({row[0].get<std::vector<FlowId>>(), row[1], row[2],
                            row[3].get<std::int64_t>(), row[4].get<std::int64_t>(),
                            row[5].get<std::int64_t>(), row[6]});
  }
  return subject;
}

Subject find_subject(RunPlan plan, std::optional<SourceId> group) {
  std::set<SourceId> multicasters;  // sources whose packets cannot be followed
  const auto is_asked_for = [&](SourceId its) {
    return group.value_or(its) == its && multicasters.count(its) == 0;
  };
  std::map<SourceId, CriticalPath> jobs;
  for (SourceId each = 0; each < static_cast<SourceId>(plan.sources.size()); ++each) {
    std::unique_ptr<Source>& source = plan.sources[each].source;
    if (is_asked_for(each) && (source->couples_hosts() || !source->host_programs().empty()))
      source = watch_source(std::move(source),
                            jobs.try_emplace(each, plan.fabric.topology.servers).first->second);
  }
  Testbench bench("weft", std::move(plan));
  bench.mute_reports();
  const JourneyRecorder recorder(bench);
  Slowest slowest;
  bench.on_flow_started([&](const Flow& flow) {
    if (is_multicast(flow.message.destination)) multicasters.insert(flow.message.group);
    if (const auto job = jobs.find(flow.message.group);
        job != jobs.end() && is_asked_for(job->first))
      job->second.on_flow_started(flow, bench.plan().fabric);
  });
  bench.on_flow_finished([&](const Flow& flow) {
    const bool has_failed = flow.state == Flow::State::kFailed;
    if (is_asked_for(flow.message.group))
      slowest.offer(flow, flow.completion_ps() - (has_failed ? Picoseconds{0} : flow.best_ps));
  });
  const Picoseconds end_ps = run_alone(bench).end_ps;

  const FabricPlan& fabric = bench.plan().fabric;
  const PathModel paths(fabric);
  for (const Flow& flow : bench.unfinished_flows()) {
    if (!is_asked_for(flow.message.group)) continue;
    slowest.offer(flow, end_ps - flow.message.start_ps -
                            BestPace(fabric, paths, flow).best_for(recorder.delivered_bytes(flow)));
  }
  for (const auto& [its_group, job] : jobs) {
    if (is_asked_for(its_group) && job.end_ps() &&
        (slowest.count == 0 || slowest.group == its_group))
      return {std::nullopt, 0, its_group, *job.end_ps(), job.legs()};
  }
  if (slowest.count == 0 && (group ? multicasters.count(*group) != 0 : !multicasters.empty()))
    throw InputError({}, "traffic that multicasts cannot be followed", "explain other traffic");
  if (slowest.count == 0) {
    throw InputError({},
                     group ? "that traffic starts no flow before the run ends"
                           : "no flow starts before the run ends",
                     "give a later stop");
  }
  return {slowest.id, slowest.count};
}

}  // namespace weft
