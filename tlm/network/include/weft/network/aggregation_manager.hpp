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

/// Does what SHARP's aggregation manager does, with no packets: sets up the engines and queue pairs
/// of the trees that its broker gives out. It serves hosts in no time, so it acts only in meetings,
/// or in the partition that has all of them.
class AggregationManager final : private TreeBroker::Builder {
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
  void reserve(TreeRequest request) { broker_.reserve(std::move(request)); }

  /// Frees the job that has this tree, with all its others.
  void release(TreeId tree) { broker_.release(tree); }

  // These three are for a device's own partition.

  /// The tree's job loses its trees, after the control latency.
  void note_out_of_retries(TreeId tree, PortRef end);

  const Member& member(TreeId tree, HostId host) const { return trees_.at(tree).members.at(host); }

  /// Follows a member's operations as they are posted, sent and answered.
  void count_operations(TreeId tree, HostId host, int outstanding, int unsent);

  std::int64_t trees_built() const { return broker_.trees_built(); }
  void report(const BlockReport& report) const;

 private:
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
