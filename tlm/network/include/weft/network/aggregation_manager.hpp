#pragma once

#include <list>
#include <map>
#include <set>
#include <unordered_map>

#include <weft/base/aggregation.hpp>
#include <weft/base/measurements.hpp>
#include <weft/base/stopwatch.hpp>
#include <weft/fabric/aggregation_tree.hpp>
#include <weft/fabric/fabric_plan.hpp>
#include <weft/network/engine_control.hpp>
#include <weft/network/partition_hosts.hpp>
#include <weft/sim/scheduler.hpp>

namespace weft {

/// Does what SHARP's aggregation manager does, with no packets: gives jobs their trees, sets up the
/// engines and queue pairs, and takes a job's trees away if one of them breaks. It is in partition
/// 0 with the jobs' hosts, which it serves in no time.
class AggregationManager final : private Actor {
 public:
  /// A host's place in a tree.
  struct Member {
    QueuePairNumber queue_pair = 0;
    Picoseconds min_round_trip_ps = 0;  ///< of a bit, to the root and back
    std::int64_t outstanding = 0;
    std::int64_t unsent = 0;
    Stopwatch at_limit{};  ///< it has sent all the operations that it may have outstanding
  };

  /// The members' queue pairs are opened with `options`. `on_closed` is called for each tree that
  /// ends. The context, the hosts and the devices must outlive the manager.
  AggregationManager(const NetworkContext& context, const PartitionHosts& hosts,
                     const std::vector<std::unique_ptr<NodeModule>>& devices,
                     const QueuePairOptions& options, std::function<void(TreeId)> on_closed);

  /// The answer may come before this returns.
  void reserve(TreeRequest request);

  /// Frees the job that has this tree, with all its others.
  void release(TreeId tree);

  /// The job loses its trees when the current event is over.
  void break_tree(TreeId tree, std::string cause);

  const Member& member(TreeId tree, HostId host) const { return trees_.at(tree).members.at(host); }

  /// Follows a member's operations as they are posted, sent and answered.
  void count_operations(TreeId tree, HostId host, int outstanding, int unsent);

  std::int64_t trees_built() const { return last_tree_; }
  void report(const BlockReport& report) const;

 private:
  struct Job {
    TreeRequest request;
    std::int64_t serial;
    TreeGrant grant{};
    std::string broken_by{};
  };

  using Jobs = std::list<Job>;

  /// Jobs that wait for the same switches, by serial.
  using Line = std::map<std::int64_t, Jobs::iterator>;

  struct Tree {
    Jobs::iterator job;
    AggregationTree shape;
    TreeMembership membership{};
    std::unordered_map<HostId, Member> members{};
  };

  void on_events(Picoseconds now, const std::vector<Event>& events) override;
  void serve_waiting();
  bool retry_oldest(const DownLinks& down);
  void add_to_line(Jobs::iterator job, const DownLinks& down);
  void judge_arrival(const DownLinks& down);
  void start(Jobs::iterator job, std::vector<AggregationTree> shapes);
  void open(Jobs::iterator job, AggregationTree shape);
  void limit_by_engines(Tree& tree) const;
  Picoseconds min_round_trip(const AggregationTree& shape, HostId host) const;
  void close(Jobs::iterator job);

  Scheduler& scheduler_;
  ActorId actor_;
  const FabricPlan& plan_;
  const PartitionHosts& hosts_;
  EngineControl engines_;
  QueuePairOptions options_;
  std::function<void(TreeId)> on_closed_;
  std::optional<TreePlanner> planner_;  ///< made for the first job
  Jobs arrivals_;                       ///< not yet tried on the links that work now
  Jobs waiting_;
  std::map<std::set<SwitchIndex>, Line> lines_;  ///< by TreePlanner::blockers_of
  /// The waiting jobs that no one switch blocks have been tried up to this serial since room was
  /// made.
  std::int64_t retried_serial_ = 0;
  std::int64_t jobs_seen_ = 0;
  Jobs running_;
  std::map<TreeId, Tree> trees_;
  TreeId last_tree_ = kNoTree;
  /// The host that has waited longest at its limit of operations, and for how long.
  std::pair<HostId, Picoseconds> longest_at_limit_{};
};

}  // namespace weft
