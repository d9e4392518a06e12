#include <algorithm>

#include <weft/link/node_module.hpp>
#include <weft/network/flow_manager.hpp>

namespace weft {
namespace {

std::vector<HostAdapter*> adapters_of(const FabricPlan& plan,
                                      const std::vector<std::unique_ptr<NodeModule>>& devices) {
  std::vector<HostAdapter*> adapters;
  for (HostId host = 0; host < plan.topology.host_count(); ++host) {
    if (adapters.emplace_back(dynamic_cast<HostAdapter*>(devices[host].get())) != nullptr) continue;
    throw InputError({"hca.model"}, "the model " + plan.model_of(host).name + " is no HostAdapter",
                     "derive its device from that too");
  }
  return adapters;
}

}  // namespace

FlowManager::FlowManager(Scheduler& scheduler, const FabricPlan& plan, const PathModel& paths,
                         const std::vector<std::unique_ptr<NodeModule>>& devices,
                         NetworkObserver& observer)
    : scheduler_(scheduler),
      plan_(plan),
      paths_(paths),
      observer_(observer),
      hosts_(adapters_of(plan, devices)),
      aggregation_(scheduler, plan, hosts_, devices, {ServiceType::kReliable, 0, this, &memory_},
                   [this](TreeId tree) { abandon_operands(tree); }),
      datagram_sinks_(hosts_.size()) {}

const Flow& FlowManager::post(const Message& message) {
  Flow flow{next_flow_++, message};
  flow.message.start_ps = scheduler_.now();
  flow.message.priority = message.priority.value_or(plan_.link.default_priority);
  if (message.tree != kNoTree) return post_operand(std::move(flow));
  plan_.topology.check_path(message.source, message.destination);  // a pattern may not have
  flow.message.shares_queue_pair =
      message.shares_queue_pair || message.transport != ServiceType::kReliable;
  const QueuePairs pairs = pairs_for(flow.message);
  const Packet out = hosts_[message.source]->header_of(pairs.near);
  const Packet back = message.transport == ServiceType::kReliable
                          ? hosts_[message.destination]->header_of(pairs.far)
                          : Packet();
  flow.best_ps = paths_.best_time(message, out, back);
  flow.entropy = (message.operation == Operation::kRead ? back : out).entropy;
  hosts_[message.source]->post(pairs.near, work_for(flow, pairs));
  return flows_.emplace(flow.id, OpenFlow{flow, pairs}).first->second.flow;
}

std::vector<Flow> FlowManager::unfinished_flows() const {
  std::vector<Flow> flows;
  flows.reserve(flows_.size());
  for (const auto& entry : flows_) flows.push_back(entry.second.flow);
  for (const auto& entry : operands_) flows.push_back(entry.second);
  std::sort(flows.begin(), flows.end(), [](const Flow& a, const Flow& b) { return a.id < b.id; });
  return flows;
}

bool FlowManager::has_reports() const {
  return std::any_of(hosts_.begin(), hosts_.end(),
                     [](const HostAdapter* host) { return host->has_reports(); });
}

void FlowManager::on_sent(RequestId id, Picoseconds now) {
  if (const auto operand = operands_.find(id); operand != operands_.end()) {
    aggregation_.count_operations(operand->second.message.tree, operand->second.message.source, 0,
                                  -1);
  } else {
    observer_.on_sent(flows_.at(id).flow.message, now);
  }
}

void FlowManager::on_completion(const Completion& completion, Picoseconds now) {
  if (const auto operand = operands_.find(completion.id); operand != operands_.end()) {
    complete_operand(operand->second, completion, now);
  } else if (completion.kind == Completion::Kind::kReceived) {
    receive(completion.id, now);
  } else if (flows_.count(completion.id) != 0) {
    // It may not be there, since an operand's result can overtake its acknowledgement.
    finish(completion, now);
  }
}

QueuePairNumber FlowManager::open(HostId host, const Message& message) {
  QueuePairListener* listener = this;
  QueuePairOptions options{message.transport, *message.priority, listener, &memory_};
  if (message.keeps_context) {
    const HostId peer = host == message.source ? message.destination : message.source;
    options.lasting_context =
        (std::uint64_t{message.channel} << 16 | message.group) * kMaxHosts + peer;
  }
  return hosts_[host]->open(options);
}

FlowManager::QueuePairs FlowManager::connect(const Message& message) {
  if (message.transport == ServiceType::kDatagram) return {open(message.source, message)};
  const QueuePairs pairs{open(message.source, message), open(message.destination, message)};
  hosts_[message.source]->set_peer(pairs.near, message.destination, pairs.far);
  hosts_[message.destination]->set_peer(pairs.far, message.source, pairs.near);
  return pairs;
}

FlowManager::QueuePairs FlowManager::pairs_for(const Message& message) {
  if (!message.shares_queue_pair) return connect(message);
  const bool is_datagram = message.transport == ServiceType::kDatagram;
  QueuePairs& shared =
      shared_pairs_[{message.source, is_datagram ? message.source : message.destination,
                     message.group, *message.priority, message.channel, message.transport}];
  if (!hosts_[message.source]->is_open(shared.near)) shared = connect(message);
  if (!is_datagram) return shared;
  QueuePairNumber& sink = datagram_sinks_[message.destination];
  if (sink == 0) sink = open(message.destination, message);
  return {shared.near, sink};
}

WorkRequest FlowManager::work_for(const Flow& flow, const QueuePairs& pairs) {
  const Message& message = flow.message;
  WorkRequest work{flow.id, message.operation, message.bytes};
  work.is_inline = message.is_inline();
  work.tells_receiver =
      (message.tells_receiver || message.verifies) && message.operation != Operation::kRead;
  work.group = message.group;
  work.destination = message.destination;
  work.destination_queue_pair = pairs.far;
  if (work.tells_receiver) awaited_.emplace(flow.id, message);
  if (message.verifies) {
    memory_.lay_out(work, message.segments, message.payload);
  } else if (message.segments > 1) {
    for (const Bytes length : segment_lengths(message.bytes, message.segments))
      work.local.push_back({0, length});
  }
  return work;
}

void FlowManager::finish(const Completion& completion, Picoseconds now) {
  auto [flow, pairs] = flows_.extract(completion.id).mapped();
  const Message& message = flow.message;
  const bool succeeded = completion.status == Completion::Status::kSuccess;
  if (!message.shares_queue_pair || !succeeded) {
    hosts_[message.source]->close(pairs.near);
    hosts_[message.destination]->close(pairs.far);
  }
  if (!succeeded) {
    awaited_.erase(flow.id);
    memory_.abandon(flow.id);
  } else if (message.verifies && message.operation == Operation::kRead) {
    memory_.check(flow.id);
  }
  flow.finish_ps = now;
  flow.state = succeeded ? Flow::State::kCompleted : Flow::State::kFailed;
  flow.timeline = completion.timeline;
  observer_.on_finished(flow);
}

void FlowManager::receive(RequestId id, Picoseconds now) {
  const auto entry = awaited_.extract(id);
  if (!entry) return;  // its sender has given up on it
  if (entry.mapped().verifies) memory_.check(id);
  if (entry.mapped().tells_receiver) observer_.on_received(entry.mapped(), now);
}

const Flow& FlowManager::post_operand(Flow flow) {
  const Message& message = flow.message;
  HostAdapter& host = *hosts_[message.source];
  const AggregationManager::Member& member = aggregation_.member(message.tree, message.source);
  flow.best_ps =
      member.min_round_trip_ps + time_to_send(plan_.link.framing.wire_bytes(message),
                                              plan_.topology.link({message.source, 0}).cable.rate);
  flow.timeline = Timeline(message.start_ps);
  aggregation_.count_operations(message.tree, message.source, 1, 1);
  const QueuePairs pairs{member.queue_pair};
  host.post(pairs.near, work_for(flow, pairs));
  return operands_.emplace(flow.id, flow).first->second;
}

void FlowManager::complete_operand(Flow& flow, const Completion& completion, Picoseconds now) {
  const Message message = flow.message;
  if (completion.status != Completion::Status::kSuccess) {
    aggregation_.break_tree(message.tree,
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
  aggregation_.count_operations(message.tree, message.source, -1, 0);
  observer_.on_finished(finished);
  receive(completion.id, now);
}

void FlowManager::abandon_operands(TreeId tree) {
  for (auto entry = operands_.begin(); entry != operands_.end();) {
    if (entry->second.message.tree != tree) {
      ++entry;
      continue;
    }
    awaited_.erase(entry->first);
    memory_.abandon(entry->first);
    observer_.on_abandoned(entry->second);
    entry = operands_.erase(entry);
  }
}

}  // namespace weft
