#pragma once

#include <deque>
#include <map>
#include <mutex>

#include <weft/base/fifo.hpp>
#include <weft/base/stopwatch.hpp>
#include <weft/traffic/detail/job_options.hpp>

#include "folding/call_folder.hpp"
#include "job_ranks.hpp"
#include "program_source.hpp"

namespace weft {

/// The metric traffic.NAME.time_ns.
const Metric& job_time_metric();

/// The base of the sources that call collectives. It keeps groups of ranks, has the job's library
/// run each group's calls in order, and gets and replaces their trees.
///
/// Each rank acts on its own host's thread. What concerns the whole job happens in meetings.
class Job : public ProgramSource, private JobRanks::Listener {
 public:
  bool needs_unison(Picoseconds until_ps) const final;
  void attach(Runtime& runtime) final;
  void report(const std::string& prefix, Metrics& metrics,
              std::vector<Table>& tables) const override;
  Findings findings(bool is_idle) const override;
  void offer_resources(const BlockReport& report) const override {
    library_->offer_resources(report);
  }
  void log_ranks(const RankLogOpener& open) final;

 protected:
  using CommunicatorId = std::size_t;
  using Call = CollectiveCall;

  Job(const SourceContext& context, JobOptions options);

  // Before the run.

  /// See `Communicator` for `may_stay_local`. Its calls go in its ranks' logs on `track`, under its
  /// id as the key, unless that is null.
  CommunicatorId add_communicator(std::vector<HostId> hosts, bool may_stay_local,
                                  const char* track);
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
  CollectiveMethod method_of(CommunicatorId communicator, const Call& call) const;
  const CollectiveLibrary& library() const { return *library_; }

  /// Null unless that rank of the job is logged.
  RankLog* log_of(Rank rank) const { return logs_.empty() ? nullptr : logs_[rank]; }

  /// For meetings and reports.
  Runtime& runtime() const { return *context_.runtime; }
  JobRanks& all_ranks() { return ranks_; }
  const JobOptions& options() const { return options_; }
  /// The payload that a group's messages have carried, by NVLink or adapter.
  Bytes moved_bytes(CommunicatorId communicator) const;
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

  struct Group {
    Communicator communicator;
    const char* track;
    std::vector<CollectiveSeat> seats{};
    std::unordered_map<HostId, Rank> rank_of{};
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

  void open();
  void start_ranks();
  void fall_back(const std::string& cause);
  void enter_next(CommunicatorId communicator, Rank rank);
  RankLog* log_of_member(const Group& group, Rank member) const;
  TimelineSlice slice_of_call(const Group& group, Rank member) const;
  std::shared_ptr<CollectiveRun> find_or_add_run(CommunicatorId communicator, std::int64_t number,
                                                 const Call& call);
  template <class Tell>
  void tell_run(const Message& message, HostId host, Tell tell);
  void forget_run(CommunicatorId communicator, std::int64_t number);
  void release_trees();

  JobOptions options_;
  CollectiveContext context_;
  JobRanks ranks_;
  std::uint64_t salt_;
  std::deque<Group> groups_;
  std::unique_ptr<CollectiveLibrary> library_;
  std::optional<CallFolder> folder_;  ///< at flow level
  std::vector<std::vector<HostId>> tree_groups_;
  std::mutex runs_mutex_;  ///< for these, and the groups' `runs`
  std::map<CollectiveRun::Serial, Running> runs_;
  CollectiveRun::Serial next_serial_ = 0;
  bool is_library_thread_safe_ = false;
  bool has_begun_ = false;
  bool has_ended_ = false;
  bool has_failed_ = false;
  bool can_have_trees_ = true;
  Stopwatch tree_wait_;
  std::optional<std::string> fallback_note_;
  std::vector<RankLog*> logs_;  ///< by rank, or empty
};

}  // namespace weft
