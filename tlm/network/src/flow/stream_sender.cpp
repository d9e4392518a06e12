#include "stream_sender.hpp"

#include <cmath>

namespace weft {

Message StreamSender::as_carried(const Message& message) const {
  const Servers& servers = engine_.plan.topology.servers;
  return servers.carries(message) ? message : servers.between_adapters(message);
}

/// An operand of any member is timed as the first member's, because only that one's load includes
/// the switches.
IdleTiming StreamSender::idle_timing(const Message& message) {
  const Servers& servers = engine_.plan.topology.servers;
  if (servers.carries(message)) return {servers.duration_of(message), servers.latency_of(message)};
  Message carried = as_carried(message);
  if (message.tree != kNoTree)
    carried.source = carried.destination = engine_.trees.at(message.tree).first_member;
  RoutedStream routed = routed_stream_of(carried, std::nullopt);
  engine_.transfers.route(routed);
  const Picoseconds send_ps = std::llround(routed.idle_ps());
  double answers_ps = 0;
  for (const auto [id, amount] : routed.load.overheads) {
    if (engine_.resources.outlet_of(id))
      answers_ps =
          std::max(answers_ps, amount * routed.load.turn_bytes / engine_.resources.nominal(id));
  }
  return {send_ps,
          message.tree != kNoTree
              ? trees_.latency_of(carried)
              : messages_.latency_of(carried, engine_.loads.headers_of(routed, carried)),
          send_ps / engine_.plan.link.framing.packets_in(message.bytes), std::llround(answers_ps)};
}

StreamCarrier::StreamId StreamSender::add(Stream stream) {
  if (engine_.plan.topology.servers.gpus_per_adapter > 1) {
    stream.strands = [this, between_gpus = stream.strands](const StrandSink& visit) {
      between_gpus([&](Strand strand) {
        strand.message = as_carried(strand.message);
        visit(strand);
      });
    };
  }
  streams_.push_back(std::make_shared<RoutedStream>(RoutedStream{std::move(stream)}));
  return streams_.size() - 1;
}

void StreamSender::send(StreamId stream, std::function<void()> on_sent,
                        std::function<void()> on_landed) {
  using Outcome = Transfers::Outcome;
  OpenFlows& flows = engine_.flows;
  const std::shared_ptr<RoutedStream>& routed = streams_[stream];
  const Load& load = engine_.transfers.route(*routed);
  const Picoseconds tail_ps = routed->stream.tail_ps;
  if (!load.in_fabric) {
    return engine_.transfers.start(
        routed, [&flows, tail_ps, sent = std::move(on_sent), landed = std::move(on_landed)](
                    Outcome /*outcome*/, Bytes /*undelivered_bytes*/) {
          flows.after(tail_ps, landed);
          sent();
        });
  }

  Flow& flow = flows.open(*load.in_fabric);
  flow.entropy = load.entropy;
  // The stream's end is rounded from its rate, so it may come a picosecond before the idle time.
  flow.best_ps = std::max<Picoseconds>(1, std::llround(routed->idle_ps()) - 1 + tail_ps);
  engine_.observer.on_stream_started(flow);
  const auto land = [&flows, id = flow.id, landed = std::move(on_landed)](Bytes undelivered_bytes) {
    if (!flows.is_open(id)) return;  // its tree was closed meanwhile
    flows.deliver(flows.all().at(id), undelivered_bytes);
    flows.close(id);
    landed();
  };
  engine_.transfers.start(routed, [this, &flow, tail_ps, land, sent = std::move(on_sent)](
                                      Outcome outcome, Bytes undelivered_bytes) {
    if (outcome == Outcome::kCutOff && flow.message.tree != kNoTree)
      return trees_.note_cut_off(flow.message.tree);
    if (outcome != Outcome::kSent) return engine_.flows.close(flow.id, outcome);
    engine_.flows.after(tail_ps, [land, undelivered_bytes] { land(undelivered_bytes); });
    sent();
  });
}

}  // namespace weft
