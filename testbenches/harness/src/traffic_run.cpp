#include "traffic_run.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace weft {

TrafficRun::TrafficRun(const RunPlan& plan, const PartitionMap& partition_map,
                       Partitions& partitions, FlowStatistics& statistics,
                       std::function<void(const Flow&)> on_flow)
    : plan_(plan),
      partition_map_(partition_map),
      partitions_(partitions),
      scheduler_(
          partitions.scheduler(partition_map.spreads_hosts() ? partitions.coordinator() : 0)),
      statistics_(statistics),
      on_flow_(std::move(on_flow)),
      identities_(plan.fabric.seed),
      driver_(scheduler_, plan.sources, [this](const Message& message) { post_planned(message); }),
      posts_(partitions, EventPhase::kTraffic,
             [this](PartitionId id, const PlannedPost& post) {
               parts_[id].post(post.message, post.identity, post.order);
             }),
      signals_(partitions, EventPhase::kControl,
               [this](PartitionId id, const HostSignal& signal) {
                 parts_[id].programs.on_signal(signal);
               }),
      log_(partitions, partition_map, plan.fabric.topology.servers.gpus,
           [this](const Flow& flow) { record(flow); }) {
  for (PartitionId id = 0; id < partition_map.count(); ++id) parts_.emplace_back(*this, id);
}

std::vector<NetworkObserver*> TrafficRun::observers() {
  std::vector<NetworkObserver*> observers;
  for (Part& part : parts_) observers.push_back(&part);
  return observers;
}

void TrafficRun::attach(Network& network) {
  network_ = &network;
  for (const auto& [name, source] : plan_.sources) {
    const Picoseconds start_ps = start_of_source(plan_.scenario.settings, name);
    const SourceId group = source_named(name, start_ps);
    statistics_.set_planned(group, source->message_count());
    Runtime& runtime = runtimes_.emplace_back(
        plan_, group, partitions_, network, driver_, statistics_, [this](const Message& message) {
          parts_.front().post(message, identities_.of_answer(message));
        });
    const std::vector<HostProgram*> programs = source->host_programs();
    if (!programs.empty() || source->couples_hosts()) source->attach(runtime);
    if (!programs.empty()) add_programs(group, programs, start_ps);
  }
}

void TrafficRun::add_programs(SourceId group, const std::vector<HostProgram*>& programs,
                              Picoseconds start_ps) {
  const NamedSource& named = plan_.sources[group];
  for (HostProgram* program : programs) {
    if (program->host() >= plan_.fabric.topology.host_count()) {
      throw plan_.scenario.settings.error(
          "traffic." + named.name, {fmt::format("it has a program on host{}", program->host()),
                                    "choose one that the fabric has"});
    }
    parts_[partition_map_.of(program->host())].programs.add(group, *program, start_ps);
  }
  partitions_.keep_unison_while(
      [&named](Picoseconds until_ps) { return named.source->needs_unison(until_ps); });
}

SourceId TrafficRun::source_named(const std::string& name, Picoseconds start_ps) {
  const SourceId group = statistics_.source_named(name);
  if (group == source_count_) {
    ++source_count_;
    identities_.add_source(name, start_ps);
    for (Part& part : parts_) {
      part.own_deliveries.add_source();
      part.identities.add_source(name, start_ps);
    }
  }
  return group;
}

void TrafficRun::gather() {
  for (Part& part : parts_) statistics_.deliveries().take_from(part.own_deliveries);
}

bool TrafficRun::is_exhausted() const {
  return driver_.is_exhausted() && signals_.empty() &&
         std::none_of(runtimes_.begin(), runtimes_.end(),
                      [](const SourceRuntime& runtime) { return runtime.awaits_meeting(); }) &&
         std::all_of(parts_.begin(), parts_.end(),
                     [](const Part& part) { return part.programs.is_idle(); });
}

std::vector<Flow> TrafficRun::unfinished_flows() const {
  std::vector<Flow> flows = network_->unfinished_flows();
  log_.renumber(flows);
  return flows;
}

void TrafficRun::add_checks_to(NetworkSnapshot& snapshot) const {
  for (const SourceRuntime& runtime : runtimes_) {
    snapshot.checked_bytes += runtime.checked_bytes();
    snapshot.wrong_bytes += runtime.wrong_bytes();
  }
}

void TrafficRun::post_planned(const Message& message) {
  const auto given = message.group < plan_.sources.size()
                         ? plan_.sources[message.group].source->identity_of(message)
                         : std::nullopt;
  const FlowIdentity identity = given ? *given : identities_.of_planned(message);
  if (!partition_map_.spreads_hosts()) return parts_.front().post(message, identity);
  posts_.send(partitions_.coordinator(), partition_map_.of(message.source), scheduler_.now(),
              /*rank=*/0, {message, identity, posts_mailed_++});
}

template <class Call>
void TrafficRun::notify_source(const Message& message, Call call) {
  std::vector<Message> answers;
  call(*plan_.sources[message.group].source, answers);
  for (const Message& answer : answers) runtimes_[message.group].start(answer);
}

void TrafficRun::record(const Flow& flow) {
  if (flow.state == Flow::State::kUnfinished) {
    statistics_.on_started(flow);
    return on_flow_(flow);
  }
  statistics_.on_finished(flow);
  if (const std::int64_t marks = flow.marks ? network_->take_marks(flow) : 0; marks > 0) {
    Flow marked = flow;
    marked.marks = marks;
    on_flow_(marked);
  } else {
    on_flow_(flow);
  }
  if (flow.message.group >= plan_.sources.size()) return;
  notify_source(flow.message, [&](Source& source, auto& answers) {
    source.on_finished(servers().between_gpus(flow.message), flow.state == Flow::State::kCompleted,
                       flow.finish_ps, answers);
  });
}

// The part in one partition.

TrafficRun::Part::Part(TrafficRun& whole, PartitionId its_id)
    : run(whole),
      id(its_id),
      own_deliveries(run.plan_.warmup_ps),
      deliveries(run.partition_map_.spreads_hosts() ? own_deliveries
                                                    : run.statistics_.deliveries()),
      identities(run.plan_.fabric.seed),
      programs(run.plan_, run.partition_map_, run.partitions_, id, run.signals_,
               [this](const Message& message) { post(message, identities.of_answer(message)); }) {}

void TrafficRun::Part::post(const Message& message, FlowIdentity identity,
                            std::uint64_t feed_order) {
  if (run.servers().carries(message)) {
    run.network_->copy_in_server(message);
  } else {
    run.log_.note(id, run.network_->post(run.servers().between_adapters(message), identity),
                  feed_order);
  }
}

void TrafficRun::Part::on_sent(const Message& carried, Picoseconds /*now*/) {
  const Message message = run.servers().between_gpus(carried);
  if (run.couples_hosts(message))
    run.notify_source(message,
                      [&](Source& source, auto& answers) { source.on_sent(message, answers); });
  notify_program_sent(message);
}

void TrafficRun::Part::notify_program_sent(const Message& message) {
  programs.notify(message, message.source,
                  [&](HostProgram& program, HostRuntime& host) { program.on_sent(host, message); });
}

void TrafficRun::Part::on_finished(const Flow& flow) {
  run.log_.note(id, flow);
  const Message message = run.servers().between_gpus(flow.message);
  programs.notify(message, message.source, [&](HostProgram& program, HostRuntime& host) {
    program.on_finished(host, message, flow.state == Flow::State::kCompleted);
  });
}

void TrafficRun::Part::on_abandoned(const Flow& flow) {
  run.log_.forget(flow);
  run.statistics_.on_abandoned(flow);
}

void TrafficRun::Part::on_received(const Message& carried, Picoseconds now) {
  const Message message = run.servers().between_gpus(carried);
  if (run.couples_hosts(message)) {
    run.notify_source(
        message, [&](Source& source, auto& answers) { source.on_received(message, now, answers); });
  }
  programs.notify(message, message.destination, [&](HostProgram& program, HostRuntime& host) {
    program.on_received(host, message);
  });
}

}  // namespace weft
