#include "message_sender.hpp"

#include <algorithm>

namespace weft {

const Flow& MessageSender::post(const Message& message, FlowIdentity identity) {
  Flow& flow = engine_.flows.open(message);
  flow.message.shares_queue_pair = message.uses_shared_queue_pair();
  const ConnectionHeaders headers(message, identity);
  flow.entropy = headers.data().entropy;
  flow.best_ps = engine_.paths.model().best_time(flow.message, headers.out, headers.back);
  if (flow.message.shares_queue_pair) {
    const auto [pair, is_idle] = waiting_.try_emplace(queue_pair_key(flow.message));
    if (!is_idle) return *pair->second.push({&flow, identity}).flow;
  }
  send({&flow, identity});
  return flow;
}

/// The link out of a GPU takes its copies one at a time. The link into the GPU does the same with
/// copies that come from the NVLink switch itself.
void MessageSender::copy_in_server(const Message& message) {
  Fifo<Message>& copies = copies_[{message.source, message.leg == NvlinkLeg::kFromSwitch}];
  copies.push(message);
  if (copies.size() == 1) send_first_of(copies);
}

void MessageSender::send_first_of(Fifo<Message>& copies) {
  const auto on_end = [this, &copies](Transfers::Outcome /*outcome*/, Bytes /*undelivered*/) {
    const Message message = copies.pop();
    if (!copies.empty()) send_first_of(copies);
    engine_.flows.after(engine_.plan.topology.servers.latency_of(message), [this, message] {
      engine_.observer.on_received(message, engine_.flows.now());
    });
    if (message.leg == NvlinkLeg::kGpuToGpu) engine_.observer.on_sent(message, engine_.flows.now());
  };
  engine_.transfers.start(std::make_shared<RoutedStream>(routed_stream_of(copies.front(), 0)),
                          on_end);
}

void MessageSender::send(Posted posted) {
  const Message& message = posted.flow->message;
  auto routed = std::make_shared<RoutedStream>(routed_stream_of(message, posted.identity));
  // A queue pair can finish at most `outstanding_reads` reads in the time that one read takes.
  const auto reads = engine_.plan.hca_config(message.source).reliability.outstanding_reads;
  if (reads && message.operation == Operation::kRead && message.shares_queue_pair)
    routed->stream.min_ps = posted.flow->best_ps / *reads;
  engine_.transfers.start(std::move(routed),
                          [this, posted](Transfers::Outcome outcome, Bytes undelivered_bytes) {
                            on_end(posted, outcome, undelivered_bytes);
                          });
}

/// When a queue pair fails, all the messages that wait on it fail too.
void MessageSender::on_end(Posted posted, Transfers::Outcome outcome, Bytes undelivered_bytes) {
  OpenFlows& flows = engine_.flows;
  const Flow& flow = *posted.flow;
  const Message& message = flow.message;
  Fifo<Posted> failed;
  if (message.shares_queue_pair) {
    const auto pair = waiting_.find(queue_pair_key(message));
    if (outcome == Transfers::Outcome::kSent && !pair->second.empty()) {
      send(pair->second.pop());
    } else {
      failed = std::move(waiting_.extract(pair).mapped());
    }
  }
  if (outcome != Transfers::Outcome::kSent) {
    flows.close(flow.id, outcome);
    while (!failed.empty()) flows.close(failed.pop().flow->id, outcome);
    return;
  }

  const ConnectionHeaders headers(message, posted.identity);
  const Picoseconds latency_ps = latency_of(message, headers);
  flows.after(latency_ps, [this, flow, undelivered_bytes] {
    engine_.flows.deliver(flow, undelivered_bytes);
    if (flow.message.tells_receiver)
      engine_.observer.on_received(flow.message, engine_.flows.now());
  });
  const Picoseconds completion_ps =
      message.transport == ServiceType::kReliable ? latency_ps + answer_ps(message, headers) : 0;
  flows.after(std::max(completion_ps, message.start_ps + flow.best_ps - flows.now()),
              [&flows, id = flow.id] { flows.close(id); });
  engine_.observer.on_sent(message, flows.now());
}

/// A short last packet is held up by the full packets ahead of it, so it is timed as a full packet.
Picoseconds MessageSender::latency_of(const Message& message,
                                      const ConnectionHeaders& headers) const {
  const FabricPlan& plan = engine_.plan;
  const Bytes frame_bytes =
      plan.link.framing.packet_of(message, plan.link.framing.packets_in(message.bytes) > 2 ? 1 : 0)
          .frame_bytes;
  const Picoseconds wire_ps =
      time_to_send(frame_bytes + plan.link.framing.gap_bytes(),
                   plan.topology.link({headers.data().source, 0}).cable.rate);
  const Picoseconds path_ps = engine_.paths.model().frame_time(headers.data(), frame_bytes);
  return std::max<Picoseconds>(0, path_ps - wire_ps) +
         landing_delay_ps(message, plan.hca_config(message.source).dma,
                          plan.hca_config(message.destination).dma);
}

/// The time of the acknowledgement, or of a read's request, plus the time of the completion to the
/// host.
Picoseconds MessageSender::answer_ps(const Message& message,
                                     const ConnectionHeaders& headers) const {
  const Bytes frame_bytes = engine_.plan.link.framing.frame_bytes(
      headers.is_read ? Opcode::kReadRequest : Opcode::kAck, 0, message.mode);
  return engine_.paths.model().frame_time(headers.answer(), frame_bytes) +
         engine_.plan.hca_config(message.source).dma.host_path().one_way_ps();
}

}  // namespace weft
