#pragma once

#include <list>
#include <map>
#include <set>

#include <weft/base/aggregation.hpp>
#include <weft/fabric/aggregation_tree.hpp>
#include <weft/network/network.hpp>

namespace weft {

/// Grants aggregation trees to jobs in turn, and takes all of a job's trees away if one of them
/// breaks. The broker answers hosts in zero time. So it acts only in a meeting, or in a partition
/// that has all the hosts.
class TreeBroker {
 public:
  /// Sets up a tree in a network, and removes it again.
  class Builder {
   public:
    /// The arguments last until `close`. The grant's limits may fall as the job's later trees are
    /// opened.
    virtual void open(TreeId tree, const AggregationTree& shape, const TreeRequest& request,
                      const TreeGrant& grant) = 0;
    virtual void close(TreeId tree, const AggregationTree& shape) = 0;

   protected:
    ~Builder() = default;
  };

  /// The context and the builder must outlive the broker.
  TreeBroker(const NetworkContext& context, Builder& builder)
      : partitions_(context.partitions), plan_(context.plan), builder_(builder) {}

  /// Asks for a job's trees. The request's callback may be called before this returns.
  void reserve(TreeRequest request);
  /// Frees this tree, and all other trees of the same job.
  void release(TreeId tree);
  /// Reports a broken tree. If the tree is still open, its job loses all its trees at the end of
  /// this instant.
  void note_broken(TreeId tree, const std::string& cause);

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

  /// A queue of jobs that wait for the same switches, by serial number.
  using Line = std::map<std::int64_t, Jobs::iterator>;

  struct Tree {
    Jobs::iterator job;
    AggregationTree shape;
  };

  Picoseconds now() const { return partitions_.scheduler(0).now(); }
  void watch_faults();
  void review_at(Picoseconds time);
  void review();
  void serve_waiting();
  bool retry_oldest(const DownLinks& down);
  void add_to_line(Jobs::iterator job, const DownLinks& down);
  void judge_arrival(const DownLinks& down);
  void start(Jobs::iterator job, std::vector<AggregationTree> shapes);
  void close(Jobs::iterator job);

  Partitions& partitions_;
  const FabricPlan& plan_;
  Builder& builder_;
  std::optional<TreePlanner> planner_;  ///< made for the first job
  Jobs arrivals_;                       ///< jobs not yet tried on the links that work now
  Jobs waiting_;
  std::map<std::set<SwitchIndex>, Line> lines_;  ///< by TreePlanner::blockers_of
  /// Some waiting jobs are not blocked by any single switch. Those up to this serial number have
  /// been tried again since a tree was last freed.
  std::int64_t retried_serial_ = 0;
  std::int64_t jobs_seen_ = 0;
  Jobs running_;
  std::map<TreeId, Tree> trees_;
  TreeId last_tree_ = kNoTree;
};

/// How many packets a member may send ahead of its results. The smallest engine memory in the tree
/// sets this.
std::int64_t window_packets_of(const FabricPlan& plan, const AggregationTree& shape);

/// The time of one bit from a member to the root of its tree and back.
Picoseconds min_round_trip_ps(const FabricPlan& plan, const AggregationTree& shape, HostId host);

}  // namespace weft
