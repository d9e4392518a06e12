#include "tree_sender.hpp"

#include <algorithm>

namespace weft {

void TreeSender::open(TreeId id, const AggregationTree& shape, const TreeRequest& request,
                      const TreeGrant& grant) {
  const std::vector<HostId>& members = request.groups[grant.trees.size() - 1];
  TreeLayout tree{shape, members.front(), members.size()};
  for (const auto& entry : shape.branches) {
    const ReductionConfig& config = engine_.plan.switch_config(entry.first).reduction;
    tree.alus[entry.first] = alus_.try_emplace(entry.first, config).first->second.take_unit();
  }
  tree.window_packets = window_packets_of(engine_.plan, shape);
  Message packet;
  packet.bytes = engine_.plan.link.framing.mtu_bytes;
  for (const HostId member : members) {
    packet.source = member;
    if (const Picoseconds time_ps = round_trip_ps(shape, packet); time_ps > tree.round_trip_ps) {
      tree.round_trip_ps = time_ps;
      tree.furthest_member = member;
    }
  }
  engine_.trees.emplace(id, std::move(tree));
  queues_[id];
}

void TreeSender::close(TreeId id, const AggregationTree& /*shape*/) {
  engine_.transfers.abandon_all_in(id);
  std::vector<FlowId> operands;
  for (const auto& [number, flow] : engine_.flows.all()) {
    if (flow.message.tree == id) operands.push_back(number);
  }
  for (const FlowId number : operands) engine_.flows.close(number, Transfers::Outcome::kAbandoned);
  for (const auto& [node, unit] : engine_.trees.at(id).alus) alus_.at(node).return_unit(unit);
  engine_.trees.erase(id);
  queues_.erase(id);
}

/// Each engine stores a whole packet before it forwards it, both on the way up and on the way down.
Picoseconds TreeSender::round_trip_ps(const AggregationTree& shape, const Message& operand) const {
  const FabricPlan& plan = engine_.plan;
  const DmaConfig& dma = plan.hca_config(operand.source).dma;
  Message packet = operand;
  packet.bytes = std::min(operand.bytes, plan.link.framing.mtu_bytes);
  Picoseconds time_ps =
      min_round_trip_ps(plan, shape, operand.source) + landing_delay_ps(operand, dma, dma);
  for (std::optional<PortRef> up = PortRef{operand.source, 0}; up;) {
    const Topology::Link& link = plan.topology.link(*up);
    const ReductionConfig& engine = plan.switch_config(link.peer).reduction;
    time_ps += 2 * time_to_send(plan.link.framing.wire_bytes(packet), link.cable.rate) +
               Clock(engine.clock).time_of(engine.cycles_for(packet.bytes) + engine.depth_cycles);
    const std::optional<PortId> parent = shape.branches.at(link.peer).parent;
    up = parent ? std::optional(PortRef{link.peer, *parent}) : std::nullopt;
  }
  return time_ps;
}

Picoseconds TreeSender::latency_of(const Message& operand) const {
  const FabricPlan& plan = engine_.plan;
  const TreeLayout& tree = engine_.trees.at(operand.tree);
  Message packet = operand;
  packet.source = tree.furthest_member;
  const Picoseconds whole_ps = round_trip_ps(tree.shape, packet);
  packet.bytes = std::min(operand.bytes, plan.link.framing.mtu_bytes);
  return whole_ps + plan.hca_config(packet.source).dma.host_path().one_way_ps() -
         time_to_send(plan.link.framing.wire_bytes(packet),
                      plan.topology.link({packet.source, 0}).cable.rate);
}

const Flow& TreeSender::post(const Message& operand) {
  const FabricPlan& plan = engine_.plan;
  Flow& flow = engine_.flows.open(operand);
  flow.best_ps = min_round_trip_ps(plan, engine_.trees.at(operand.tree).shape, operand.source) +
                 time_to_send(plan.link.framing.wire_bytes(operand),
                              plan.topology.link({operand.source, 0}).cable.rate);
  Queue& queue = queues_.at(operand.tree);
  const auto place = static_cast<std::size_t>(queue.posted[operand.source]++ - queue.sent);
  if (place == queue.operations.size()) queue.operations.push({});
  queue.operations[place].push_back(&flow);
  send_next(operand.tree);
  return flow;
}

void TreeSender::send_next(TreeId id) {
  Queue& queue = queues_.at(id);
  if (queue.is_sending || queue.operations.empty() ||
      queue.operations.front().size() < engine_.trees.at(id).members)
    return;
  queue.is_sending = true;
  const auto strands = [operands = queue.operations.front()](const StrandSink& visit) {
    for (const Flow* flow : operands) visit({flow->message, flow->message.bytes});
  };
  engine_.transfers.start(std::make_shared<RoutedStream>(RoutedStream{{strands}, 0}),
                          [this, id](Transfers::Outcome outcome, Bytes undelivered_bytes) {
                            if (outcome == Transfers::Outcome::kSent)
                              on_sent(id, undelivered_bytes);
                            if (outcome == Transfers::Outcome::kCutOff) note_cut_off(id);
                          });
}

void TreeSender::on_sent(TreeId id, Bytes undelivered_bytes) {
  Queue& queue = queues_.at(id);
  const Operands operands = queue.operations.pop();
  ++queue.sent;
  queue.is_sending = false;
  send_next(id);
  engine_.flows.after(latency_of(operands.front()->message), [this, id, operands,
                                                              undelivered_bytes] {
    if (queues_.count(id) != 0) engine_.flows.deliver(*operands.front(), undelivered_bytes);
    for (auto flow = operands.begin(); flow != operands.end() && queues_.count(id) != 0; ++flow) {
      const Message operand = (*flow)->message;
      engine_.flows.close((*flow)->id);
      if (operand.tells_receiver) engine_.observer.on_received(operand, engine_.flows.now());
    }
  });
  for (const Flow* flow : operands) engine_.observer.on_operand_sent(flow->message);
}

}  // namespace weft
