#pragma once

#include <map>
#include <tuple>
#include <unordered_map>

#include <weft/base/aggregation.hpp>
#include <weft/base/measurements.hpp>
#include <weft/base/stopwatch.hpp>
#include <weft/fabric/aggregation_tree.hpp>
#include <weft/fabric/fabric_plan.hpp>
#include <weft/hca/host_adapter.hpp>
#include <weft/network/engine_control.hpp>
#include <weft/network/tree_broker.hpp>

namespace weft {

/// Sets up the reduction engines and the queue pairs of each aggregation tree that its TreeBroker
/// grants. This is the job of SHARP's aggregation manager, but the model uses no packets for it.
///
/// The manager answers hosts in zero time. So it acts only in a meeting, or in a partition that has
/// all the hosts.
class AggregationManager final : private TreeBroker::Builder {
 public:
  /// The state of one host in one tree.
  struct Member {
    QueuePairNumber queue_pair = 0;
    Picoseconds min_round_trip_ps = 0;  ///< the time of one bit to the root and back
    std::int64_t outstanding = 0;
    std::int64_t unsent = 0;
    /// Runs while the host has sent all the operations that it may have outstanding.
    Stopwatch at_limit{};
  };

  /// `options_at` gives the options for a member's queue pair. `on_closed` is called for each tree
  /// that is closed. The context and the devices must outlive the manager.
  AggregationManager(const NetworkContext& context,
                     const std::vector<std::unique_ptr<NodeModule>>& devices,
                     std::function<QueuePairOptions(HostId)> options_at,
                     std::function<void(TreeId)> on_closed);

  /// Asks for a job's trees. The request's callback may be called before this returns.
  void reserve(TreeRequest request) { broker_.reserve(std::move(request)); }

  /// Frees this tree, and all other trees of the same job.
  void release(TreeId tree) { broker_.release(tree); }

  // A device calls the next three functions from its own partition.

  /// Reports that a link of a tree has run out of retries. The tree's job loses all its trees after
  /// the control latency.
  void note_out_of_retries(TreeId tree, PortRef end);

  const Member& member(TreeId tree, HostId host) const { return trees_.at(tree).members.at(host); }

  /// Adds to a member's counts of outstanding and of unsent operations. It is called as each
  /// operation is posted, sent and answered.
  void count_operations(TreeId tree, HostId host, int outstanding, int unsent);

  std::int64_t trees_built() const { return broker_.trees_built(); }
  void report(const BlockReport& report) const;

 private:
  /// The total time that a member had spent at its limit of operations, as seen at `seen_ps`.
  struct Wait {
    Picoseconds length_ps = 0;
    Picoseconds seen_ps = 0;
    HostId host = 0;

    /// Between two waits of equal length, the one that was seen first is the greater.
    bool operator<(const Wait& other) const {
      return std::tie(length_ps, other.seen_ps, other.host) <
             std::tie(other.length_ps, seen_ps, host);
    }
  };

  struct Tree {
    const TreeGrant& grant;
    TreeMembership membership;
    std::unordered_map<HostId, Member> members{};
  };

  void open(TreeId id, const AggregationTree& shape, const TreeRequest& request,
            const TreeGrant& grant) override;
  void close(TreeId id, const AggregationTree& shape) override;

  HostAdapter& adapter_of(HostId host) const;
  TreeMembership membership_of(TreeId id, const AggregationTree& shape, HostId first_host) const;

  const NetworkContext& context_;
  const FabricPlan& plan_;
  const std::vector<std::unique_ptr<NodeModule>>& devices_;
  EngineControl engines_;
  std::function<QueuePairOptions(HostId)> options_at_;
  std::function<void(TreeId)> on_closed_;
  TreeBroker broker_{context_, *this};
  std::map<TreeId, Tree> trees_;
  std::vector<Wait> longest_waits_;  ///< by partition
};

}  // namespace weft
