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

/// The base class of the sources that call collectives. It keeps the communicators, and has the
/// job's library run each communicator's calls in order. It also gets the job's aggregation trees,
/// and falls back if they are lost.
///
/// Each rank acts on the thread of its own host. Whatever concerns the whole job happens in a
/// meeting.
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

  // These are called before the run.

  /// Adds a communicator; see `Communicator` for `may_stay_local`. Unless `track` is null, the
  /// calls are written to their ranks' logs on that track, with the communicator's id as the key.
  CommunicatorId add_communicator(std::vector<HostId> hosts, bool may_stay_local,
                                  const char* track);
  /// Declares a call. Every call that a communicator will make must be declared. Throws ValueError
  /// if the call cannot be done.
  void declare_call(CommunicatorId communicator, const Call& call, const TrafficContext& fabric);
  /// Call this after the last declaration. Throws ValueError if an option had nothing to apply to.
  void end_declarations(const TrafficContext& fabric);

  /// Passes to `note` what `count` such calls will send. A derived class uses this in `forecast`.
  void forecast_calls(CommunicatorId communicator, const Call& call, double count,
                      const DemandSink& note) const;

  // These are called during the run.

  /// Called in a meeting, when the job starts. A job that asks for trees starts once it has the
  /// answer.
  virtual void begin() = 0;
  /// Makes a call for one rank, on the thread of that rank's host. All ranks of a communicator must
  /// make the same calls in the same order. No rank may arrive at the job's barrier while one of
  /// its calls is unfinished.
  void call(CommunicatorId communicator, Rank rank, const Call& call, std::function<void()> done);
  /// Ends the job. Call it in a meeting.
  void end();

  /// Says how the call would be done if it were made now.
  CollectiveMethod method_of(CommunicatorId communicator, const Call& call) const;
  const CollectiveLibrary& library() const { return *library_; }

  /// The log of a rank of the job, or null if that rank is not logged.
  RankLog* log_of(Rank rank) const { return logs_.empty() ? nullptr : logs_[rank]; }

  /// Use the runtime only in meetings and for reports.
  Runtime& runtime() const { return *context_.runtime; }
  JobRanks& all_ranks() { return ranks_; }
  const JobOptions& options() const { return options_; }
  /// The payload that a communicator's messages have carried, by NVLink or by adapter.
  Bytes moved_bytes(CommunicatorId communicator) const;
  bool verifies() const { return context_.prototype.verifies; }
  bool has_ended() const { return has_ended_; }
  /// Returns text such as "sharp", or "ring in place of sharp".
  std::string algorithm_text() const;

 private:
  struct Waiting {
    Call call;
    std::function<void()> done;
  };

  struct Member {
    Fifo<Waiting> calls;  ///< the first call is in progress
    std::int64_t calls_done = 0;
  };

  struct Group {
    Communicator communicator;
    const char* track;
    std::vector<CollectiveMembership> memberships{};
    std::unordered_map<HostId, Rank> rank_of{};
    std::optional<std::size_t> first_tree{};
    std::vector<Member> members{};
    std::map<std::int64_t, CollectiveRun::Serial> runs{};  ///< by the number of the call
  };

  struct Running {
    CommunicatorId communicator;
    std::int64_t number;
    Call call;
    /// shared, so that the run lasts while any thread is in it
    std::shared_ptr<CollectiveRun> run;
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
  template <class Notify>
  void notify_run(const Message& message, HostId host, Notify notify);
  void forget_run(CommunicatorId communicator, std::int64_t number);
  void release_trees();

  JobOptions options_;
  CollectiveContext context_;
  JobRanks ranks_;
  std::uint64_t salt_;
  std::deque<Group> groups_;
  std::unique_ptr<CollectiveLibrary> library_;
  std::optional<CallFolder> folder_;  ///< set only at flow level
  std::vector<std::vector<HostId>> tree_groups_;
  std::mutex runs_mutex_;  ///< guards the next two members, and each group's `runs`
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
