#pragma once

#include <unordered_map>

#include <weft/network/network.hpp>

#include "call_queue.hpp"
#include "transfers.hpp"

namespace weft {

/// Keeps the flows that have not finished, and times the latency that follows their sending.
class OpenFlows {
 public:
  /// The plan, the scheduler and the observer must outlive this object.
  OpenFlows(const FabricPlan& plan, Scheduler& scheduler, NetworkObserver& observer)
      : plan_(plan), observer_(observer), calls_(scheduler, EventPhase::kNvlink) {}

  /// Adds a flow that starts now. The reference is valid until `close`.
  Flow& open(const Message& message) {
    Flow& flow = flows_.emplace(next_id_, Flow{next_id_, message}).first->second;
    ++next_id_;
    flow.message.start_ps = now();
    flow.message.priority = message.priority.value_or(plan_.link.default_priority);
    flow.timeline = Timeline(now());
    return flow;
  }

  void deliver(const Flow& flow, Bytes bytes) {
    observer_.on_delivered({flow.message.group, bytes, now(), now()}, now());
  }

  /// Ends a flow now, and notifies the observer.
  void close(FlowId id, Transfers::Outcome outcome = Transfers::Outcome::kSent) {
    Flow flow = std::move(flows_.extract(id).mapped());
    if (outcome == Transfers::Outcome::kAbandoned) return observer_.on_abandoned(flow);
    flow.finish_ps = now();
    flow.state =
        outcome == Transfers::Outcome::kSent ? Flow::State::kCompleted : Flow::State::kFailed;
    observer_.on_finished(flow);
  }

  Picoseconds now() const { return calls_.now(); }
  void after(Picoseconds delay_ps, std::function<void()> call) {
    calls_.at(now() + delay_ps, std::move(call));
  }

  bool is_open(FlowId id) const { return flows_.count(id) != 0; }
  /// True if nothing that has been sent is still on its way.
  bool is_quiet() const { return calls_.empty(); }
  const std::unordered_map<FlowId, Flow>& all() const { return flows_; }

 private:
  const FabricPlan& plan_;
  NetworkObserver& observer_;
  CallQueue calls_;
  std::unordered_map<FlowId, Flow> flows_;
  FlowId next_id_ = 0;
};

}  // namespace weft
