// The flows of aggregation trees. Each is a write that a host sends to its switch, and that comes
// back to it as the result; it completes when that has landed.

#include <weft/network/fabric.hpp>

namespace weft {

const Flow& Fabric::post_operand(Flow flow) {
  const Message& message = flow.message;
  Hca& host = *hosts_[message.source];
  const AggregationManager::Member& member = aggregator_->member(message.tree, message.source);
  flow.best_ps = member.min_round_trip_ps + time_to_send(plan_.link.framing.wire_bytes(message),
                                                         host.port(0).config().cable.rate);
  flow.timeline = Timeline(message.start_ps);
  aggregator_->count_operations(message.tree, message.source, 1, 1);
  const Connection connection{member.queue_pair};
  host.post(connection.near, work_for(flow, connection));
  return operands_.emplace(flow.id, flow).first->second;
}

void Fabric::complete_operand(Flow& flow, const Completion& completion, Picoseconds now) {
  const Message message = flow.message;
  if (completion.status != Completion::Status::kSuccess) {
    aggregator_->break_tree(message.tree,
                            plan_.topology.node(message.source).name + " ran out of retries");
    return;
  }
  if (completion.kind == Completion::Kind::kSent) {
    flow.timeline = completion.timeline.until(Stage::kSend);
    return;
  }
  Flow finished = std::move(operands_.extract(completion.id).mapped());
  finished.finish_ps = now;
  finished.state = Flow::State::kCompleted;
  finished.timeline.end(Stage::kNetwork, completion.timeline.end_of(Stage::kNetwork));
  finished.timeline.end(Stage::kCompletion, now);
  aggregator_->count_operations(message.tree, message.source, -1, 0);
  observer_.on_finished(finished);
  receive(completion.id, now);
}

void Fabric::abandon_operands(TreeId tree) {
  for (auto entry = operands_.begin(); entry != operands_.end();) {
    if (entry->second.message.tree != tree) {
      ++entry;
      continue;
    }
    awaited_.erase(entry->first);
    verifier_.abandon(entry->first);
    observer_.on_abandoned(entry->second);
    entry = operands_.erase(entry);
  }
}

}  // namespace weft
