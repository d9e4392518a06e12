#pragma once

#include <list>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include <weft/base/aggregation.hpp>
#include <weft/base/measurements.hpp>
#include <weft/base/stopwatch.hpp>
#include <weft/fabric/aggregation_tree.hpp>
#include <weft/fabric/fabric_plan.hpp>
#include <weft/hca/host_adapter.hpp>
#include <weft/network/engine_control.hpp>

namespace weft {

/// Does what SHARP's aggregation manager does, with no packets: gives jobs their trees, sets up the
/// engines and queue pairs, and takes a job's trees away if one of them breaks. It serves hosts in
/// no time, so it acts only in meetings, or in the partition that has all of them.
class AggregationManager {
 public:
  /// A host's place in a tree.
  struct Member {
    QueuePairNumber queue_pair = 0;
    Picoseconds min_round_trip_ps = 0;  ///< of a bit, to the root and back
    std::int64_t outstanding = 0;
    std::int64_t unsent = 0;
    Stopwatch at_limit{};  ///< it has sent all the operations that it may have outstanding
  };

  /// Members' queue pairs are opened with `options_at` their hosts. `on_closed` is called for each
  /// tree that ends. The context and the devices must outlive the manager.
  AggregationManager(const NetworkContext& context,
                     const std::vector<std::unique_ptr<NodeModule>>& devices,
                     std::function<QueuePairOptions(HostId)> options_at,
                     std::function<void(TreeId)> on_closed);

  /// The answer may come before this returns.
  void reserve(TreeRequest request);

  /// Frees the job that has this tree, with all its others.
  void release(TreeId tree);

  // These three are for a device's own partition.

  /// The tree's job loses its trees, after the control latency.
  void note_out_of_retries(TreeId tree, PortRef end);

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

  /// How long in all a member had been at its limit of operations, at some time.
  struct Wait {
    Picoseconds length_ps = 0;
    Picoseconds seen_ps = 0;
    HostId host = 0;

    /// Of two that are as long, the first to be seen counts.
    bool operator<(const Wait& other) const {
      return std::tie(length_ps, other.seen_ps, other.host) <
             std::tie(other.length_ps, seen_ps, host);
    }
  };

  struct Tree {
    Jobs::iterator job;
    AggregationTree shape;
    TreeMembership membership{};
    std::unordered_map<HostId, Member> members{};
  };

  Picoseconds now() const { return context_.partitions.scheduler(0).now(); }
  HostAdapter& adapter_of(HostId host) const;
  void watch_faults();
  void review_at(Picoseconds time);
  void review();
  void serve_waiting();
  bool retry_oldest(const DownLinks& down);
  void add_to_line(Jobs::iterator job, const DownLinks& down);
  void judge_arrival(const DownLinks& down);
  void start(Jobs::iterator job, std::vector<AggregationTree> shapes);
  void open(Jobs::iterator job, AggregationTree shape);
  void limit_by_engines(Tree& tree) const;
  Picoseconds min_round_trip(const AggregationTree& shape, HostId host) const;
  void close(Jobs::iterator job);

  const NetworkContext& context_;
  const FabricPlan& plan_;
  const std::vector<std::unique_ptr<NodeModule>>& devices_;
  EngineControl engines_;
  std::function<QueuePairOptions(HostId)> options_at_;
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
  std::vector<Wait> longest_waits_;  ///< by partition
};

}  // namespace weft
