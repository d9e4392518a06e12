#include <weft/network/flow_manager.hpp>
#include <weft/network/multicast_senders.hpp>
#include <weft/wire/pkey_tables.hpp>

namespace weft {
namespace {

/// The maximum number of datagrams that a queue pair has posted and that have not completed.
constexpr std::int64_t kSendQueueDepth = 4096;

/// A host numbers its datagrams consecutively, in a range that no other request uses.
RequestId first_datagram_of(HostId host) { return RequestId{1} << 63U | RequestId{host} << 44U; }

}  // namespace

const Flow& MulticastSenders::post(RequestId request, Flow flow, FlowIdentity identity) {
  Message& message = flow.message;
  message.shares_queue_pair = true;
  SendQueue& queue = queue_for(message, identity);
  const Packet header = hosts_[message.source].header_of(queue.number);
  flow.best_ps = paths_.best_time(message, header, header);
  flow.entropy = header.entropy;
  flow.timeline = Timeline(message.start_ps);
  flow.request = request;
  flow.near_pair = queue.number;
  flow.far_pair = kMulticastQueuePair;

  const std::int64_t datagrams = plan_.link.framing.packets_in(message.bytes);
  RequestId& numbered = datagrams_numbered_[message.source];
  WorkRequest whole = work_for(first_datagram_of(message.source) + numbered, message);
  numbered += static_cast<RequestId>(datagrams);
  whole.tells_receiver = true;
  whole.destination_queue_pair = kMulticastQueuePair;
  FlowNotice notice{Flow::State::kUnfinished, whole.id, message, kMulticastQueuePair};
  if (message.verifies) {
    notice.layout = memory_.allocate(message.source, whole, message.segments);
    memory_.offer(request, notice.layout, message.payload);
  }
  for (const HostId member : plan_.members_of(message.destination)) {
    notice.message.destination = member;
    if (member != message.source) send_notice_(notice);
  }

  OpenFlow& open = flows_[whole.id] = {flow, whole, datagrams};
  queue.unposted.push_back(&open);
  fill(queue, message.source);
  return open.flow;
}

void MulticastSenders::add_unfinished_to(std::vector<Flow>& flows) const {
  for (const auto& entry : flows_) flows.push_back(entry.second.flow);
}

MulticastSenders::SendQueue& MulticastSenders::queue_for(const Message& message,
                                                         FlowIdentity identity) {
  const auto [entry, is_new] = queues_.try_emplace(queue_pair_key(message));
  SendQueue& queue = entry->second;
  if (is_new) {
    queue.options = options_for(plan_, message, message.source);
    queue.options.listener = this;
    queue.options.memory = &memory_;
    queue.options.entropy = Entropies(identity).near;
    queue.options.is_multicast = true;
    if (const auto& pkeys = plan_.hca_config(message.source).pkeys; pkeys && !queue.options.pkey)
      queue.options.pkey = pkeys->key_for(message.source, plan_.members_of(message.destination));
  }
  fill(queue, message.source);
  return queue;
}

/// Posts datagrams until the send queue is full. A queue pair that has failed is replaced first.
void MulticastSenders::fill(SendQueue& queue, HostId host) {
  if (!hosts_[host].is_open(queue.number)) queue.number = hosts_[host].open(queue.options);
  const Bytes mtu_bytes = plan_.link.framing.mtu_bytes;
  for (; !queue.unposted.empty() && queue.outstanding < kSendQueueDepth; ++queue.outstanding) {
    OpenFlow& open = *queue.unposted.front();
    const Bytes offset = open.posted * mtu_bytes;
    WorkRequest work = open.whole;
    work.id += static_cast<RequestId>(open.posted);
    work.bytes = std::min(mtu_bytes, work.bytes - offset);
    work.local = slice(work.local, offset, work.bytes);
    work.remote_address += static_cast<std::uint64_t>(offset);
    work.is_inline = work.bytes <= open.flow.message.inline_limit_bytes;
    if (++open.posted == open.datagrams) queue.unposted.pop_front();
    hosts_[host].post(queue.number, std::move(work));
  }
}

void MulticastSenders::on_sent(RequestId datagram, Picoseconds now) {
  const OpenFlow& open = flow_with(datagram);
  if (datagram - open.whole.id + 1 == static_cast<RequestId>(open.datagrams))
    observer_.on_sent(open.flow.message, now);
}

/// A flow's timeline takes its stages up to the DMA read from the first datagram, and the later
/// stages from the last datagram.
void MulticastSenders::on_completion(const Completion& completion, Picoseconds now) {
  OpenFlow& open = flow_with(completion.id);
  open.has_failed = open.has_failed || completion.status != Completion::Status::kSuccess;
  if (open.completed++ == 0) {
    for (const Stage stage :
         {Stage::kPost, Stage::kDoorbell, Stage::kDescriptor, Stage::kSchedule, Stage::kDmaRead})
      open.flow.timeline.end(stage, completion.timeline.end_of(stage));
  }
  SendQueue& queue = queues_.at(queue_pair_key(open.flow.message));
  --queue.outstanding;
  fill(queue, open.flow.message.source);
  if (open.completed < open.datagrams) return;

  Flow flow = std::move(open.flow);
  flow.finish_ps = now;
  flow.state = open.has_failed ? Flow::State::kFailed : Flow::State::kCompleted;
  flow.tally = completion.tally;
  for (const Stage stage : {Stage::kSend, Stage::kNetwork, Stage::kCompletion})
    flow.timeline.end(stage, completion.timeline.end_of(stage));
  flows_.erase(RequestId{open.whole.id});
  memory_.withdraw(flow.request);
  observer_.on_finished(flow);
}

}  // namespace weft
