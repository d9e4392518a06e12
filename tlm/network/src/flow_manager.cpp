#include <weft/network/flow_manager.hpp>

namespace weft {

WorkRequest work_for(RequestId request, const Message& message) {
  WorkRequest work{request, message.operation, message.bytes};
  work.is_inline = message.is_inline();
  work.tells_receiver = is_awaited(message);
  work.is_only_checked = !message.tells_receiver;
  work.group = message.group;
  work.destination = message.destination;
  if (message.segments > 1) {
    for (const Bytes length : segment_lengths(message.bytes, message.segments))
      work.local.push_back({0, length});
  }
  return work;
}

FlowManager::FlowManager(const FabricPlan& plan, const PathModel& paths,
                         const PartitionHosts& hosts, CheckedMemory& memory,
                         NetworkObserver& observer, std::function<void(FlowNotice)> send_notice)
    : plan_(plan),
      paths_(paths),
      hosts_(hosts),
      memory_(memory),
      observer_(observer),
      send_notice_(std::move(send_notice)),
      far_numbers_(plan.topology.host_count(), hosts.count() == plan.topology.host_count()) {}

const Flow& FlowManager::post(RequestId request, Flow flow, FlowIdentity identity) {
  Message& message = flow.message;
  message.shares_queue_pair = message.uses_shared_queue_pair();
  FlowNotice notice{Flow::State::kUnfinished, request, message};
  const QueuePairs pairs = pairs_for(message, identity, notice);
  predict(flow, pairs);
  flow.request = request;
  flow.near_pair = pairs.near;
  flow.far_pair = pairs.far;
  if (message.transport == ServiceType::kReliable) flow.marks = 0;

  WorkRequest work = work_for(request, message);
  work.destination_queue_pair = pairs.far;
  if (message.is_atomic()) {
    memory_.counters.begin(message, work);
  } else if (message.verifies) {
    notice.layout = memory_.allocate(message.source, work, message.segments);
    if (message.operation == Operation::kRead) {
      memory_.expect(request, notice.layout, message.payload);
    } else {
      memory_.offer(request, notice.layout, message.payload);
    }
  }
  if (notice.far != 0 || has_layout(message) || is_awaited(message))
    send_notice_(std::move(notice));
  hosts_[message.source].post(pairs.near, std::move(work));
  return flows_.emplace(request, OpenFlow{std::move(flow), pairs}).first->second.flow;
}

void FlowManager::add_unfinished_to(std::vector<Flow>& flows) const {
  for (const auto& entry : flows_) {
    Flow& flow = flows.emplace_back(entry.second.flow);
    if (flow.message.operation != Operation::kRead)
      flow.tally = hosts_[flow.message.source].tally_of(flow.near_pair, flow.request);
  }
}

/// Called when a flow ends. Returns true if the queue pair should close: either it is the flow's
/// own, or it closes when idle and has no other flow.
bool FlowManager::is_last_on_pair(const Message& message) {
  if (!message.shares_queue_pair) return true;
  const auto shared = shared_pairs_.find(queue_pair_key(message));
  if (--shared->second.open_flows > 0 || !shared->second.closes_when_idle) return false;
  shared_pairs_.erase(shared);
  return true;
}

/// Finds or opens the queue pairs for a message. If the other end must open a queue pair, that is
/// added to the notice.
FlowManager::QueuePairs FlowManager::pairs_for(const Message& message, FlowIdentity identity,
                                               FlowNotice& notice) {
  if (!message.shares_queue_pair) return connect(message, identity, notice);
  SharedPairs& shared = shared_pairs_[queue_pair_key(message)];
  ++shared.open_flows;
  shared.closes_when_idle =
      message.closes_queue_pair && message.transport == ServiceType::kReliable;
  if (!hosts_[message.source].is_open(shared.pairs.near))
    shared.pairs = connect(message, identity + shared.openings++, notice);
  if (message.transport == ServiceType::kDatagram) notice.far = kDatagramSink;
  return shared.pairs;
}

FlowManager::QueuePairs FlowManager::connect(const Message& message, FlowIdentity identity,
                                             FlowNotice& notice) {
  const Entropies entropies(identity);
  QueuePairOptions options = options_for(plan_, message, message.destination);
  options.listener = this;
  options.memory = &memory_;
  options.entropy = entropies.near;
  HostAdapter& host = hosts_[message.source];
  if (message.transport == ServiceType::kDatagram) return {host.open(options), kDatagramSink};

  notice.far = far_numbers_.allocate(message.source, message.destination);
  notice.far_entropy = entropies.far;
  notice.near = host.open(options);
  host.set_peer(notice.near, message.destination, notice.far);
  return {notice.near, notice.far, notice.far_entropy};
}

/// Gives a flow its best time, and the entropy of its data.
void FlowManager::predict(Flow& flow, const QueuePairs& pairs) const {
  const Message& message = flow.message;
  const Packet out = hosts_[message.source].header_of(pairs.near);
  Packet back;
  Connection{message.destination, pairs.far,         message.source,
             pairs.near,          pairs.far_entropy, *message.priority}
      .address(back);
  flow.best_ps = paths_.best_time(message, out, back);
  flow.entropy = (message.operation == Operation::kRead ? back : out).entropy;
}

void FlowManager::on_sent(RequestId request, Picoseconds now) {
  OpenFlow& open = flows_.at(request);
  open.is_sent = true;
  observer_.on_sent(open.flow.message, now);
}

void FlowManager::on_completion(const Completion& completion, Picoseconds now) {
  auto entry = flows_.extract(completion.id);
  if (!entry) return;
  auto& [flow, pairs, is_sent] = entry.mapped();
  flow.finish_ps = now;
  flow.state = completion.status == Completion::Status::kSuccess ? Flow::State::kCompleted
                                                                 : Flow::State::kFailed;
  flow.timeline = completion.timeline;
  if (flow.message.operation != Operation::kRead) flow.tally = completion.tally;
  // A retransmission can leave by another port and be acknowledged while the first copy still
  // waits. The flow then completes before `on_sent`.
  if (!is_sent && flow.state == Flow::State::kCompleted) observer_.on_sent(flow.message, now);
  end_at_both_ends(completion.id, flow, pairs);
  observer_.on_finished(flow);
}

void FlowManager::end_at_both_ends(RequestId request, const Flow& flow, const QueuePairs& pairs) {
  const Message& message = flow.message;
  const bool has_failed = flow.state == Flow::State::kFailed;
  FlowNotice notice{flow.state, request, message};
  notice.message.payload.reset();
  if (is_last_on_pair(message) || has_failed) {
    hosts_[message.source].close(pairs.near);
    if (far_numbers_.free(message.source, message.destination, pairs.far)) notice.far = pairs.far;
  }
  const bool has_read_memory = has_layout(message) && message.operation == Operation::kRead;
  if (message.is_atomic()) {
    const auto word = memory_.counters.end(request, message, !has_failed);
    if (word && message.payload) message.payload->landed = bytes_of_word(*word);
  } else if (!has_read_memory) {
    memory_.withdraw(request);
  } else if (has_failed) {
    memory_.abandon(request);
  } else {
    memory_.check(request);
  }
  if (notice.far != 0 || has_failed || has_read_memory) send_notice_(std::move(notice));
}

}  // namespace weft
