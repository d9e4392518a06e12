#pragma once

#include <functional>
#include <map>
#include <unordered_map>

#include <weft/fabric/partition_map.hpp>
#include <weft/harness/run_plan.hpp>
#include <weft/sim/channel.hpp>

namespace weft {

/// A signal from one host program to another, on its way between their partitions.
struct HostSignal {
  SourceId group = 0;
  HostId sender = 0;
  HostId receiver = 0;
  std::uint64_t word = 0;
};

/// Runs the host programs of one partition.
class ProgramRunner final : private Actor {
 public:
  using Post = std::function<void(const Message&)>;

  /// The arguments must outlive the runner.
  ProgramRunner(const RunPlan& plan, const PartitionMap& partition_map, Partitions& partitions,
                PartitionId partition, Channel<HostSignal>& signals, Post post);

  void add(SourceId group, HostProgram& program, Picoseconds start_ps);

  /// If the message's traffic source has a program on this host, calls `call(program, runtime)`.
  template <class Call>
  void notify(const Message& message, HostId host, Call call) {
    const auto entry = processes_.find(key_of(message.group, host));
    if (entry == processes_.end()) return;
    present_actor_ = plan_.fabric.topology.servers.carries(message) ? after_nvlink_ : after_host_;
    call(entry->second.program, entry->second);
    present_actor_ = actor_;
  }

  void on_signal(const HostSignal& signal);

  /// True if no program waits for a time or a meeting.
  bool is_idle() const { return calls_.empty() && meetings_ == 0; }

 private:
  /// One host program, with the HostRuntime through which it acts.
  struct Process final : HostRuntime {
    Process(ProgramRunner& its_runner, SourceId its_group, HostProgram& its_program)
        : runner(its_runner), group(its_group), program(its_program) {}

    Picoseconds now() const override { return runner.scheduler_.now(); }
    void start(Message message) override;
    void at(Picoseconds time, std::function<void()> call) override;
    void signal(HostId host, std::uint64_t word, Picoseconds latency_ps) override;
    void meet(Picoseconds latency_ps, std::function<void()> call) override;
    Picoseconds min_signal_latency_ps() const override {
      return runner.partition_map_.control_latency_ps();
    }

    ProgramRunner& runner;
    SourceId group;
    HostProgram& program;
  };

  static std::uint64_t key_of(SourceId group, HostId host) {
    return std::uint64_t{group} << 32 | host;
  }

  void on_events(Picoseconds now, const std::vector<Event>& events) override;
  InputError error_of(SourceId group, HostId host, const std::string& cause,
                      const std::string& remedy) const;

  const RunPlan& plan_;
  const PartitionMap& partition_map_;
  Partitions& partitions_;
  Scheduler& scheduler_;
  ActorId actor_;
  ActorId after_nvlink_;
  ActorId after_host_;
  /// Which of the three actors above runs a call that is scheduled for the present instant. The
  /// call then runs as soon as the current phase is over, so hosts act in the same order however
  /// the fabric is partitioned.
  ActorId present_actor_ = actor_;
  Channel<HostSignal>& signals_;
  Post post_;
  std::unordered_map<std::uint64_t, Process> processes_;
  std::multimap<std::pair<Picoseconds, HostId>, std::function<void()>>
      calls_;                  ///< by time and server
  std::int64_t meetings_ = 0;  ///< scheduled, and not yet held
};

}  // namespace weft
