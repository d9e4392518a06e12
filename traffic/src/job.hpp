#pragma once

#include <deque>
#include <mutex>

#include <weft/base/fifo.hpp>
#include <weft/base/stopwatch.hpp>
#include <weft/traffic/detail/job_options.hpp>

#include "job_ranks.hpp"
#include "program_source.hpp"

namespace weft {

/// The metric traffic.NAME.time_ns.
const Metric& job_time_metric();

/// The base of the sources that call collectives, and all that a collective library does for them:
/// it keeps groups of ranks, runs each group's calls in order, and gets and replaces their trees.
///
/// Each rank acts on its own host's thread. What concerns the whole job happens in meetings.
class Job : public ProgramSource, private JobRanks::Listener {
 public:
  bool needs_unison(Picoseconds until_ps) const final;
  void attach(Runtime& runtime) final;
  void report(const std::string& prefix, Metrics& metrics,
              std::vector<Table>& tables) const override;
  Findings findings(bool is_idle) const override;

 protected:
  using CommunicatorId = std::size_t;

  struct Call {
    Collective collective = Collective::kAllReduce;
    Bytes bytes = 0;
  };

  Job(const SourceContext& context, JobOptions options);

  // Before the run.

  /// A group inside one server is hierarchical, and so has only NVLink, if it `may_stay_local`.
  CommunicatorId add_communicator(std::vector<HostId> hosts, bool may_stay_local);
  /// Each call that a group will make must be declared. Throws ValueError if it cannot be done.
  void declare_call(CommunicatorId communicator, const Call& call, const TrafficContext& fabric);
  /// After the last. Throws ValueError if an option had nothing to apply to.
  void end_declarations(const TrafficContext& fabric);

  /// For `forecast`.
  void forecast_calls(CommunicatorId communicator, const Call& call, double count,
                      const DemandSink& note) const;

  // During it.

  /// Called in a meeting: at the job's start, or when it has had its answer about trees.
  virtual void begin() = 0;
  /// For the rank's own host. A group's ranks must all make the same calls in the same order, and
  /// none may arrive at a barrier with one undone.
  void call(CommunicatorId communicator, Rank rank, const Call& call, std::function<void()> done);
  /// In a meeting.
  void end();

  /// As the call would be done now.
  CollectiveShape shape_of(CommunicatorId communicator, const Call& call) const;

  /// For meetings and reports.
  Runtime& runtime() const { return *context_.runtime; }
  JobRanks& all_ranks() { return ranks_; }
  const JobOptions& options() const { return options_; }
  bool verifies() const { return context_.prototype.verifies; }
  bool has_ended() const { return has_ended_; }
  /// "sharp", or "ring in place of sharp".
  std::string algorithm_text() const;

 private:
  struct Waiting {
    Call call;
    std::function<void()> done;
  };

  struct Member {
    Fifo<Waiting> calls;  ///< the first is in progress
    std::int64_t calls_done = 0;
  };

  struct Communicator {
    std::vector<HostId> hosts;
    std::vector<CollectiveHost*> host_states{};
    std::unordered_map<HostId, Rank> rank_of{};
    std::vector<Rank> server_starts{};  ///< of each run of ranks from one server
    ServerLayout layout{};
    Rank widest_server = 1;  ///< of those runs
    Rank rails = 1;
    std::optional<std::size_t> first_tree{};
    std::vector<Member> members{};
    std::map<std::int64_t, CollectiveRun::Serial> runs{};  ///< by the number of the call
  };

  struct Running {
    CommunicatorId communicator;
    std::int64_t number;
    Call call;
    std::shared_ptr<CollectiveRun> run;  ///< so that it lasts while any thread is in it
  };

  std::vector<HostProgram*> programs() final { return ranks_.programs(); }
  void on_sent_by_rank(const Message& message) override;
  void on_received_by_rank(const Message& message) override;
  void on_message_lost() override;

  void check_reachable(const Communicator& communicator, CollectiveShape shape,
                       const TrafficContext& fabric) const;
  void open();
  void start_ranks();
  void fall_back(const std::string& cause);
  void enter_next(CommunicatorId communicator, Rank rank);
  CollectiveRun::Serial find_or_add_run(CommunicatorId communicator, std::int64_t number,
                                        const Call& call);
  template <class Tell>
  void tell_run(CollectiveRun::Serial serial, HostId host, Tell tell);
  void release_trees();

  JobOptions options_;
  CollectiveContext context_;
  JobRanks ranks_;
  std::uint64_t salt_;
  std::deque<Communicator> communicators_;
  std::vector<std::vector<HostId>> tree_groups_;
  std::mutex runs_mutex_;  ///< for these, and the communicators' `runs`
  std::map<CollectiveRun::Serial, Running> runs_;
  CollectiveRun::Serial next_serial_ = 0;
  bool has_all_reduce_ = false;
  bool has_begun_ = false;
  bool has_ended_ = false;
  bool has_failed_ = false;
  bool can_have_trees_ = true;
  Stopwatch tree_wait_;
  std::optional<std::string> fallback_note_;
};

}  // namespace weft
