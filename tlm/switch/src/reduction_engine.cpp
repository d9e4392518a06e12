#include <algorithm>
#include <utility>

#include <weft/switch/reduction_engine.hpp>
#include <weft/switch/switch_config.hpp>
#include <weft/transport/transport.hpp>

namespace weft {
namespace {

const Counter kOperationsDone(
    "reduction.operations",
    "The low-latency operations and the chunks of streams that finished at the root of a tree.");
const Counter kAluBusy("reduction.alu_busy_ns",
                       "The time that the busiest ALU spent computing results.",
                       Counter::Kind::kPeakTime);
const Counter kOperandPeak("reduction.operand_peak_bytes",
                           "The most bytes of one tree's operands that waited in a switch for "
                           "their packet's last operand.",
                           Counter::Kind::kPeak);
const Counter kSkew(
    "reduction.skew_ns",
    "The longest time that an operand waited in a switch for the operand of a late child.",
    Counter::Kind::kPeakTime);

const Resource kEngineWidth{
    Resource::Kind::kCapacity,
    "the width of the reduction engine, busy {} (see switch.reduction.width)", 20};
const Resource kLateChild{Resource::Kind::kDelay,
                          "a late child, for which its reduction engine waited {}", 60};

const SwitchAgents::Shipped kReduction("reduction",
                                       [](const Settings&) {
                                         return AgentScheme{[](const AgentContext& context) {
                                           return std::make_unique<ReductionEngine>(
                                               context.config.reduction, context.link,
                                               context.payloads, context.ports, context.owner);
                                         }};
                                       },
                                       {/*reduces=*/true});

}  // namespace

ReductionEngine::ReductionEngine(const ReductionConfig& config, const LinkConfig& link,
                                 PayloadPool& payloads, PortId ports, AgentOwner& owner)
    : link_(link), payloads_(payloads), owner_(owner), alu_(config), ports_(ports) {}

void ReductionEngine::open(const TreeNode& node) {
  Tree& tree = trees_[node.tree];
  tree.node = node;
  tree.lane = link_.qos.lane_of[node.priority];
  combiner_->open(node.tree, node.reduction, node.children.size());
  tree.first = tree.reduced = tree.results = node.reliability.first_index;
  const auto connect = [&](const TreeNode::Edge& edge, std::optional<std::size_t> child) {
    tree.connections.push_back(
        {&tree, edge, child, make_go_back_n(tree.node.reliability), Responder(node.reliability)});
  };
  for (const TreeNode::Edge& edge : node.children) connect(edge, tree.connections.size());
  if (node.parent) connect(*node.parent, std::nullopt);
  for (Connection& connection : tree.connections)
    ports_[connection.edge.port].connections.push_back(&connection);
}

void ReductionEngine::close(TreeId tree) {
  for (Connection& connection : trees_.at(tree).connections) {
    auto& sharing = ports_[connection.edge.port].connections;
    sharing.erase(std::find(sharing.begin(), sharing.end(), &connection));
  }
  combiner_->close(tree);
  trees_.erase(tree);
}

void ReductionEngine::receive(Packet packet, PortId port, Picoseconds now) {
  if (Connection* from = find(port, packet.queue_pair)) {
    if (carries_data(packet.opcode)) {
      receive_data(*from, packet, now);
    } else {
      if (packet.opcode == Opcode::kAck) {
        from->requester->on_ack({wrap_sequence(packet.sequence + 1)}, now);
      } else {
        from->requester->on_nak({packet.sequence}, now);
      }
      arm_timer(*from);
      free_acknowledged(*from->tree);
    }
    if (from->has_packet()) owner_.on_agent_packet(port);
  }
}

void ReductionEngine::on_timer(PortId port, TreeId tree, Picoseconds now) {
  Connection* connection = find(port, tree);
  if (connection == nullptr) return;
  Tree& woken = *connection->tree;
  while (woken.reduced < woken.end() && woken.at(woken.reduced).reduced_ps <= now) {
    const bool ends_operation = woken.at(woken.reduced++).shape.ends_message;
    if (woken.node.parent) {
      owner_.on_agent_packet(woken.node.parent->port);
    } else {
      counters_.operations += ends_operation ? 1 : 0;
      publish_result(woken);
    }
  }

  connection->timer.ring(now);
  const Requester::Expiry expiry = connection->requester->on_timer(now);
  arm_timer(*connection);
  if (expiry == Requester::Expiry::kNone) return;
  ++counters_.timeouts;
  owner_.on_agent_packet(port);
  if (expiry == Requester::Expiry::kOutOfRetries) woken.node.on_out_of_retries(port);
}

LaneMask ReductionEngine::waiting(PortId port) const {
  LaneMask lanes = 0;
  for (const Connection* connection : ports_[port].connections) {
    if (connection->has_packet()) lanes |= lane_bit(connection->tree->lane);
  }
  return lanes;
}

HeadPacket ReductionEngine::head(PortId port, Lane lane) const {
  const Connection& to = *ports_[port].connections[next_turn(port, lane)];
  return {to.answer_owed ? link_.framing.frame_bytes(*to.answer_owed)
                         : Bytes{to.tree->at(to.requester->next()).shape.frame_bytes}};
}

Packet ReductionEngine::emit(PortId port, Lane lane, Picoseconds now) {
  const std::size_t turn = next_turn(port, lane);
  ports_[port].turn = turn + 1;
  Connection& to = *ports_[port].connections[turn];
  Packet packet;
  if (const auto answer = std::exchange(to.answer_owed, std::nullopt)) {
    packet = link_.framing.bare_packet(*answer);
    packet.sequence = wrap_sequence(to.responder.expected() - (answer == Opcode::kAck ? 1 : 0));
  } else {
    packet = emit_data(to, now);
  }
  packet.sent_ps = now;
  packet.source = kReductionEngine;
  packet.destination = to.edge.peer;
  packet.queue_pair = to.edge.peer_number;
  packet.priority = to.tree->node.priority;
  return packet;
}

void ReductionEngine::report(const BlockReport& report) const {
  report.add(kRetransmitCounter, counters_.retransmits);
  report.add(kTimeoutCounter, counters_.timeouts);
  report.add(kDiscardCounter, counters_.packets_discarded);
  report.add(kOperationsDone, counters_.operations);
  report_alu_time(report, combiner_->busy_ps());
  report.add(kOperandPeak, counters_.peak_operand_bytes);
  report.add(kSkew, counters_.longest_skew_ps);
  report.offer(kLateChild, counters_.longest_skew_ps);
}

void report_alu_time(const BlockReport& report, Picoseconds busy_ps) {
  report.add(kAluBusy, busy_ps);
  report.offer(kEngineWidth, busy_ps);
}

ReductionEngine::Connection* ReductionEngine::find(PortId port, TreeId tree) const {
  for (Connection* connection : ports_[port].connections) {
    if (connection->tree->node.tree == tree) return connection;
  }
  return nullptr;
}

std::size_t ReductionEngine::next_turn(PortId port, Lane lane) const {
  const auto& [connections, first] = ports_[port];
  for (std::size_t turn = first;; ++turn) {
    if (turn >= connections.size()) turn = 0;
    if (connections[turn]->tree->lane == lane && connections[turn]->has_packet()) return turn;
  }
}

void ReductionEngine::receive_data(Connection& from, Packet& packet, Picoseconds now) {
  const std::int64_t index = from.responder.index_of(packet.sequence);
  const Responder::Verdict verdict = from.responder.judge(index);
  if (verdict != Responder::Verdict::kNew) {
    ++counters_.packets_discarded;
    if (verdict == Responder::Verdict::kNewGap) from.answer_owed = Opcode::kNak;
    if (verdict == Responder::Verdict::kDuplicate && packet.wants_ack && !from.answer_owed)
      from.answer_owed = Opcode::kAck;
    return;
  }
  from.responder.accept(index);
  if (packet.wants_ack || from.answer_owed) from.answer_owed = Opcode::kAck;
  if (from.child) return add_operand(*from.tree, *from.child, index, packet, now);
  if (packet.payload) from.tree->at(index).value = std::move(packet.payload.edit().bytes);
  publish_result(*from.tree);
}

void ReductionEngine::add_operand(Tree& tree, std::size_t child, std::int64_t index, Packet& packet,
                                  Picoseconds now) {
  if (index == tree.end()) tree.accumulators.push({packet, now});
  tree.operand_bytes += packet.payload_bytes;
  counters_.peak_operand_bytes = std::max(counters_.peak_operand_bytes, tree.operand_bytes);

  const std::size_t children = tree.node.children.size();
  Accumulator& accumulator = tree.at(index);
  ReductionCombiner::Operand operand{tree.node.tree, index, child, packet.payload_bytes, {}};
  if (packet.payload) {
    accumulator.headers.resize(children);
    accumulator.headers[child] = packet.payload->header;
    operand.value = std::move(packet.payload.edit().bytes);
  }
  if (++accumulator.operands == children) {
    tree.operand_bytes -= static_cast<Bytes>(children) * packet.payload_bytes;
    counters_.longest_skew_ps = std::max(counters_.longest_skew_ps, now - accumulator.opened_ps);
  }
  combiner_->add(std::move(operand), now);
}

void ReductionEngine::on_result(ReductionCombiner::Result result) {
  Tree& tree = trees_.at(result.tree);
  Accumulator& accumulator = tree.at(result.index);
  accumulator.value = std::move(result.value);
  accumulator.reduced_ps = result.ready_ps;
  owner_.set_agent_timer(result.ready_ps, tree.node.children.front().port, result.tree);
}

void ReductionEngine::publish_result(Tree& tree) {
  ++tree.results;
  for (const TreeNode::Edge& child : tree.node.children) owner_.on_agent_packet(child.port);
}

Packet ReductionEngine::emit_data(Connection& to, Picoseconds now) {
  const std::int64_t index = to.requester->next();
  const Accumulator& accumulator = to.tree->at(index);
  Packet packet;
  static_cast<PacketHeaders&>(packet) = accumulator.shape;
  const Requester::Sent sent = to.requester->send(packet.ends_message, now);
  arm_timer(to);
  counters_.retransmits += sent.is_repeat ? 1 : 0;
  packet.wants_ack = sent.wants_ack;
  if (!accumulator.headers.empty()) {
    packet.payload = payloads_.make();
    packet.payload.edit().header = accumulator.headers[to.child.value_or(0)];
    packet.payload.edit().bytes = accumulator.value;
  }
  return packet;
}

void ReductionEngine::arm_timer(Connection& connection) {
  if (const Picoseconds deadline_ps = connection.requester->deadline();
      connection.timer.arm(deadline_ps)) {
    owner_.set_agent_timer(deadline_ps, connection.edge.port, connection.tree->node.tree);
  }
}

void ReductionEngine::free_acknowledged(Tree& tree) {
  std::int64_t done = tree.results;
  for (const Connection& connection : tree.connections)
    done = std::min(done, connection.requester->done());
  for (; tree.first < done; ++tree.first) tree.accumulators.pop();
}

}  // namespace weft
