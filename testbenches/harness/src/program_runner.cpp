#include "program_runner.hpp"

#include <fmt/format.h>

namespace weft {

ProgramRunner::ProgramRunner(const RunPlan& plan, const PartitionMap& partition_map,
                             Partitions& partitions, PartitionId partition,
                             Channel<HostSignal>& signals, Post post)
    : plan_(plan),
      partition_map_(partition_map),
      partitions_(partitions),
      scheduler_(partitions.scheduler(partition)),
      actor_(scheduler_.add(*this, EventPhase::kHostPrograms)),
      after_nvlink_(scheduler_.add(*this, EventPhase::kAfterNvlink)),
      after_host_(scheduler_.add(*this, EventPhase::kAfterHost)),
      signals_(signals),
      post_(std::move(post)) {}

void ProgramRunner::add(SourceId group, HostProgram& program, Picoseconds start_ps) {
  const auto [entry, is_new] =
      processes_.try_emplace(key_of(group, program.host()), *this, group, program);
  if (!is_new) throw error_of(group, program.host(), "is there twice", "give a host only one");
  Process& process = entry->second;
  program.attach(process);
  process.at(start_ps, [&process] { process.program.begin(process); });
}

void ProgramRunner::on_signal(const HostSignal& signal) {
  const auto entry = processes_.find(key_of(signal.group, signal.receiver));
  if (entry == processes_.end()) {
    throw error_of(signal.group, signal.sender,
                   fmt::format("signals host{}, which has none", signal.receiver),
                   "give that host a program too");
  }
  Process& process = entry->second;
  process.at(scheduler_.now(), [&process, signal] {
    process.program.on_signal(process, signal.sender, signal.word);
  });
}

void ProgramRunner::on_events(Picoseconds now, const std::vector<Event>& /*events*/) {
  while (!calls_.empty() && calls_.begin()->first.first <= now)
    calls_.extract(calls_.begin()).mapped()();
}

InputError ProgramRunner::error_of(SourceId group, HostId host, const std::string& cause,
                                   const std::string& remedy) const {
  return plan_.scenario.settings.error(
      "traffic." + plan_.sources[group].name,
      {fmt::format("its program on host{} {}", host, cause), remedy});
}

void ProgramRunner::Process::start(Message message) {
  if (message.source != program.host()) {
    throw runner.error_of(group, program.host(), fmt::format("posts from host{}", message.source),
                          "signal the program there, and let that post");
  }
  message.group = group;
  try {
    message.tree == kNoTree ? runner.plan_.check(message) : runner.plan_.check_any_ends(message);
  } catch (const ValueError& error) {
    throw runner.plan_.scenario.settings.error("traffic." + runner.plan_.sources[group].name,
                                               error);
  }
  runner.post_(message);
}

void ProgramRunner::Process::at(Picoseconds time, std::function<void()> call) {
  time = std::max(time, now());
  const HostId server = program.host() / runner.plan_.fabric.topology.servers.gpus;
  runner.calls_.emplace(std::pair(time, server), std::move(call));
  runner.scheduler_.schedule({time, time == now() ? runner.present_actor_ : runner.actor_});
}

void ProgramRunner::Process::signal(HostId host, std::uint64_t word, Picoseconds latency_ps) {
  if (host >= runner.plan_.fabric.topology.host_count()) {
    throw runner.error_of(group, program.host(), fmt::format("signals host{}", host),
                          "choose one that the fabric has");
  }
  if (latency_ps < min_signal_latency_ps()) {
    throw runner.error_of(
        group, program.host(), "signals faster than any link could",
        "state a latency of at least " + format_duration(min_signal_latency_ps()));
  }
  const PartitionMap& partition_map = runner.partition_map_;
  runner.signals_.send(partition_map.of(program.host()), partition_map.of(host), now() + latency_ps,
                       program.host(), {group, program.host(), host, word});
}

void ProgramRunner::Process::meet(Picoseconds latency_ps, std::function<void()> call) {
  if (latency_ps < 0 || !runner.partitions_.can_meet_at(now() + latency_ps)) {
    throw runner.error_of(group, program.host(), "calls a meeting that other hosts may have passed",
                          "state a latency of at least " +
                              format_duration(min_signal_latency_ps()) +
                              ", or have its source say that it needs unison");
  }
  ++runner.meetings_;
  runner.partitions_.meet(now() + latency_ps, MeetingTime::kLate, key_of(group, program.host()),
                          [this, call = std::move(call)] {
                            --runner.meetings_;
                            call();
                          });
}

}  // namespace weft
