#pragma once

#include <list>
#include <map>
#include <set>

#include <weft/base/aggregation.hpp>
#include <weft/fabric/aggregation_tree.hpp>
#include <weft/network/network.hpp>

namespace weft {

/// Gives jobs their aggregation trees in turn, and takes a job's away if one of them breaks. It
/// serves hosts in no time, so it acts only in meetings, or in the partition that has all of them.
class TreeBroker {
 public:
  /// Sets a tree up in a network, and takes it down.
  class Builder {
   public:
    /// All that it is given lasts until `close`. The grant's limits may fall with later trees.
    virtual void open(TreeId tree, const AggregationTree& shape, const TreeRequest& request,
                      const TreeGrant& grant) = 0;
    virtual void close(TreeId tree, const AggregationTree& shape) = 0;

   protected:
    ~Builder() = default;
  };

  /// Both must outlive it.
  TreeBroker(const NetworkContext& context, Builder& builder)
      : partitions_(context.partitions), plan_(context.plan), builder_(builder) {}

  /// The answer may come before this returns.
  void reserve(TreeRequest request);
  /// Frees the job that has this tree, with all its others.
  void release(TreeId tree);
  /// The tree's job, if it still has it, loses its trees at the end of this instant.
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

  /// Jobs that wait for the same switches, by serial.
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
};

/// How many packets a member may be ahead of its results, for the engines' memories.
std::int64_t window_packets_of(const FabricPlan& plan, const AggregationTree& shape);

/// Of a bit, from a member to the root and back.
Picoseconds min_round_trip_ps(const FabricPlan& plan, const AggregationTree& shape, HostId host);

}  // namespace weft
