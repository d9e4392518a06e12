#include <weft/network/flow_manager.hpp>
#include <weft/network/operand_flows.hpp>

namespace weft {

const Flow& OperandFlows::post(RequestId request, Flow flow) {
  const Message& message = flow.message;
  const AggregationManager::Member& member = aggregation_.member(message.tree, message.source);
  flow.best_ps =
      member.min_round_trip_ps + time_to_send(plan_.link.framing.wire_bytes(message),
                                              plan_.topology.link({message.source, 0}).cable.rate);
  flow.timeline = Timeline(message.start_ps);
  flow.request = request;
  flow.near_pair = member.queue_pair;
  aggregation_.count_operations(message.tree, message.source, 1, 1);
  WorkRequest work = work_for(request, message);
  if (message.verifies) memory_.lay_out(work, message.segments, message.payload, message.source);
  hosts_[message.source].post(member.queue_pair, std::move(work));
  return operands_.emplace(request, std::move(flow)).first->second;
}

void OperandFlows::add_unfinished_to(std::vector<Flow>& flows) const {
  for (const auto& entry : operands_) flows.push_back(entry.second);
}

void OperandFlows::on_sent(RequestId request, Picoseconds /*now*/) {
  const Message& message = operands_.at(request).message;
  aggregation_.count_operations(message.tree, message.source, 0, -1);
  observer_.on_operand_sent(message);
}

void OperandFlows::on_completion(const Completion& completion, Picoseconds now) {
  const auto entry = operands_.find(completion.id);
  if (entry == operands_.end()) return;  // a result can overtake its operand's acknowledgement
  Flow& flow = entry->second;
  if (completion.status != Completion::Status::kSuccess) {
    aggregation_.note_out_of_retries(flow.message.tree, {flow.message.source, 0});
  } else if (completion.kind == Completion::Kind::kSent) {
    flow.timeline = completion.timeline.until(Stage::kSend);
  } else {
    finish(completion, now);
  }
}

void OperandFlows::finish(const Completion& completion, Picoseconds now) {
  Flow flow = std::move(operands_.extract(completion.id).mapped());
  flow.finish_ps = now;
  flow.state = Flow::State::kCompleted;
  flow.timeline.end(Stage::kNetwork, completion.timeline.end_of(Stage::kNetwork));
  flow.timeline.end(Stage::kCompletion, now);
  aggregation_.count_operations(flow.message.tree, flow.message.source, -1, 0);
  observer_.on_finished(flow);
  if (flow.message.verifies) memory_.check(completion.id);
  memory_.withdraw(completion.id);
  if (flow.message.tells_receiver) observer_.on_received(flow.message, now);
}

void OperandFlows::abandon_all_in(TreeId tree) {
  for (auto entry = operands_.begin(); entry != operands_.end();) {
    if (entry->second.message.tree != tree) {
      ++entry;
      continue;
    }
    memory_.withdraw(entry->first);
    memory_.abandon(entry->first);
    observer_.on_abandoned(entry->second);
    entry = operands_.erase(entry);
  }
}

}  // namespace weft
