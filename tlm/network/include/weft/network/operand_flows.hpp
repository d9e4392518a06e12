#pragma once

#include <map>

#include <weft/network/aggregation_manager.hpp>
#include <weft/network/checked_memory.hpp>
#include <weft/network/network.hpp>
#include <weft/network/partition_hosts.hpp>

namespace weft {

/// The software that posts flows into aggregation trees, for the hosts of one partition. Such a
/// flow is an operand: a write that a host sends to its switch. It completes when the tree's result
/// is back in that host's memory.
class OperandFlows final : private QueuePairListener {
 public:
  /// All the arguments must outlive this object.
  OperandFlows(const FabricPlan& plan, const PartitionHosts& hosts, CheckedMemory& memory,
               NetworkObserver& observer, AggregationManager& aggregation)
      : plan_(plan),
        observer_(observer),
        hosts_(hosts),
        memory_(memory),
        aggregation_(aggregation) {}

  /// The options for a tree member's queue pair.
  QueuePairOptions options() { return {ServiceType::kReliable, 0, this, &memory_}; }
  const Flow& post(RequestId request, Flow flow);
  void abandon_all_in(TreeId tree);

  std::int64_t unfinished_count() const { return static_cast<std::int64_t>(operands_.size()); }
  void add_unfinished_to(std::vector<Flow>& flows) const;

 private:
  void on_sent(RequestId request, Picoseconds now) override;
  void on_completion(const Completion& completion, Picoseconds now) override;
  void finish(const Completion& completion, Picoseconds now);

  const FabricPlan& plan_;
  NetworkObserver& observer_;
  const PartitionHosts& hosts_;
  CheckedMemory& memory_;
  AggregationManager& aggregation_;
  std::map<RequestId, Flow> operands_;
};

}  // namespace weft
