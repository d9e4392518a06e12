#pragma once

#include <map>

#include <weft/network/aggregation_manager.hpp>
#include <weft/network/checked_memory.hpp>
#include <weft/network/network.hpp>

namespace weft {

/// The flows in aggregation trees. An operand is a write that a host sends to its switch, and that
/// comes back to it as its tree's result. It completes when that has landed.
class OperandFlows final : private QueuePairListener {
 public:
  /// The hosts are those of partition 0. All that it refers to must outlive it.
  OperandFlows(const NetworkContext& context, const PartitionHosts& hosts, CheckedMemory& memory,
               const std::vector<std::unique_ptr<NodeModule>>& devices);

  const Flow& post(RequestId request, Flow flow);

  std::int64_t unfinished_count() const { return static_cast<std::int64_t>(operands_.size()); }
  void add_unfinished_to(std::vector<Flow>& flows) const;

  AggregationManager& aggregation() { return aggregation_; }
  const AggregationManager& aggregation() const { return aggregation_; }

 private:
  void on_sent(RequestId request, Picoseconds now) override;
  void on_completion(const Completion& completion, Picoseconds now) override;
  void finish(const Completion& completion, Picoseconds now);
  void abandon_all_in(TreeId tree);

  const FabricPlan& plan_;
  NetworkObserver& observer_;
  const PartitionHosts& hosts_;
  CheckedMemory& memory_;
  AggregationManager aggregation_;
  std::map<RequestId, Flow> operands_;
};

}  // namespace weft
