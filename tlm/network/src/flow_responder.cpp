#include <weft/network/flow_responder.hpp>

namespace weft {

QueuePairOptions options_for(const FabricPlan& plan, const Message& message, HostId peer) {
  QueuePairOptions options{message.transport, *message.priority};
  options.pace = message.pace;
  options.mode = message.mode;
  if (message.group < plan.pkey_of_source.size()) options.pkey = plan.pkey_of_source[message.group];
  if (message.keeps_context) {
    options.lasting_context =
        (std::uint64_t{message.channel} << 16 | message.group) * kMaxHosts + peer;
  }
  return options;
}

void FlowResponder::on_notice(FlowNotice& notice) {
  if (notice.state != Flow::State::kUnfinished) return end(notice);
  const Message& message = notice.message;
  if (notice.far != 0) open(notice);
  if (is_awaited(message)) awaited_.emplace(notice.request, message);
  if (!has_layout(message)) return;
  if (message.operation == Operation::kRead) {
    memory_.offer(notice.request, notice.layout, message.payload);
  } else {
    memory_.expect(notice.request, std::move(notice.layout), message.payload);
  }
}

/// Any sender may be the first to ask for the queue pair that receives datagrams. So that queue
/// pair takes no options from the sender's message.
void FlowResponder::open(const FlowNotice& notice) {
  HostAdapter& host = hosts_[notice.message.destination];
  const bool is_sink = notice.far == kDatagramSink;
  if (is_sink && host.is_open(kDatagramSink)) return;
  QueuePairOptions options = is_sink ? QueuePairOptions{ServiceType::kDatagram}
                                     : options_for(plan_, notice.message, notice.message.source);
  options.listener = this;
  options.memory = &memory_;
  options.entropy = notice.far_entropy;
  options.number = notice.far;
  host.open(options);
  if (!is_sink) host.set_peer(notice.far, notice.message.source, notice.near);
}

void FlowResponder::end(const FlowNotice& notice) {
  if (notice.far != 0) hosts_[notice.message.destination].close(notice.far);
  if (notice.message.operation == Operation::kRead) {
    memory_.withdraw(notice.request);
  } else if (notice.state == Flow::State::kFailed) {
    awaited_.erase(notice.request);
    memory_.abandon(notice.request);
  }
}

void FlowResponder::on_completion(const Completion& completion, Picoseconds now) {
  const auto entry = awaited_.extract(completion.id);
  if (!entry) return;  // the sender has given up on the message
  if (entry.mapped().verifies) memory_.check(completion.id);
  if (entry.mapped().tells_receiver) observer_.on_received(entry.mapped(), now);
}

}  // namespace weft
