#pragma once

#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

#include <weft/fabric/path_model.hpp>
#include <weft/hca/host_adapter.hpp>
#include <weft/network/aggregation_manager.hpp>
#include <weft/network/checked_memory.hpp>
#include <weft/network/network.hpp>
#include <weft/sim/scheduler.hpp>

namespace weft {

/// The software of all hosts: it turns messages into work requests on queue pairs, which it opens
/// and closes, and turns their completions into flows' ends.
class FlowManager final : private QueuePairListener {
 public:
  /// All that it refers to must outlive it.
  FlowManager(Scheduler& scheduler, const FabricPlan& plan, const PathModel& paths,
              const std::vector<std::unique_ptr<NodeModule>>& devices, NetworkObserver& observer);

  const Flow& post(const Message& message);
  std::int64_t unfinished_count() const {
    return static_cast<std::int64_t>(flows_.size() + operands_.size());
  }
  /// In the order of posting.
  std::vector<Flow> unfinished_flows() const;
  /// True while some host has a completion still to see.
  bool has_reports() const;

  AggregationManager& aggregation() { return aggregation_; }
  const AggregationManager& aggregation() const { return aggregation_; }
  CheckedMemory& memory() { return memory_; }
  const CheckedMemory& memory() const { return memory_; }

 private:
  /// A queue pair at the poster, and the one at the other end.
  struct QueuePairs {
    QueuePairNumber near = 0;
    QueuePairNumber far = 0;
  };

  struct OpenFlow {
    Flow flow;
    QueuePairs pairs;
  };

  /// Source, destination, group, priority, channel and transport.
  using SharingKey =
      std::tuple<HostId, HostId, std::uint16_t, Priority, std::uint32_t, ServiceType>;

  void on_sent(RequestId id, Picoseconds now) override;
  void on_completion(const Completion& completion, Picoseconds now) override;

  QueuePairNumber open(HostId host, const Message& message);
  QueuePairs connect(const Message& message);
  QueuePairs pairs_for(const Message& message);
  WorkRequest work_for(const Flow& flow, const QueuePairs& pairs);
  void finish(const Completion& completion, Picoseconds now);
  void receive(RequestId id, Picoseconds now);

  // An operand is a write that a host sends to its switch, and that comes back to it as its tree's
  // result. It completes when that has landed.
  const Flow& post_operand(Flow flow);
  void complete_operand(Flow& flow, const Completion& completion, Picoseconds now);
  void abandon_operands(TreeId tree);

  Scheduler& scheduler_;
  const FabricPlan& plan_;
  const PathModel& paths_;
  NetworkObserver& observer_;
  std::vector<HostAdapter*> hosts_;
  CheckedMemory memory_;
  AggregationManager aggregation_;
  std::unordered_map<FlowId, OpenFlow> flows_;
  std::map<FlowId, Flow> operands_;
  /// Messages that their receivers are to report, which may be after their senders have finished.
  std::unordered_map<FlowId, Message> awaited_;
  std::map<SharingKey, QueuePairs> shared_pairs_;
  std::vector<QueuePairNumber> datagram_sinks_;  ///< by host; 0 until one is needed
  FlowId next_flow_ = 0;
};

}  // namespace weft
