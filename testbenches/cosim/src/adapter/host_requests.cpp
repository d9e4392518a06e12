#include "host_requests.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/wire/packet_frames.hpp>

namespace weft {
namespace {

/// A read takes a PSN for each of its responses.
std::int64_t psns_of(const Packet& request) {
  return request.opcode == Opcode::kReadRequest ? request.payload->header.read_packets : 1;
}

}  // namespace

HostRequests::HostRequests(AdapterSite& site, DeliveryObserver& deliveries)
    : site_(site), deliveries_(deliveries) {
  for (const ListedQueuePair& pair : site.listed) next_psns_[pair.number] = pair.peer_first_psn;
}

void HostRequests::open(QueuePairNumber number, const QueuePairOptions& options) {
  connections_.insert_or_assign(number, Connection{options.transport});
}

void HostRequests::set_peer(QueuePairNumber number, QueuePairNumber peer_number) {
  connections_.at(number).peer_number = peer_number;
}

void HostRequests::close(QueuePairNumber number) {
  unanswered_.erase(number);
  const auto closed = connections_.extract(number);
  if (!closed || !closed.mapped().wire) return;
  const ListedQueuePair& wire = *closed.mapped().wire;
  by_peer_.erase({wire.peer, wire.peer_number});
  if (!site_.listed.empty())
    next_psns_[wire.number] = wrap_sequence(wire.peer_first_psn + closed.mapped().end_index);
}

bool HostRequests::address(RdmaFrame& frame, const Packet& request) {
  const auto found = connections_.find(request.queue_pair);
  if (found == connections_.end()) return false;
  Connection& connection = found->second;
  has_had_any_ = true;
  if (request.payload) {
    const MessageHeader& header = request.payload->header;
    connection.moves_bytes = header.moves_bytes;
    if ((header.moves_bytes || header.tells_receiver) && !site_.is_rtl(request.source)) {
      throw site_.table.settings().error(
          site_.table.key("device"),
          {fmt::format("host{} is RTL, so Weft cannot see its memory or when a message lands there",
                       site_.host),
           "send it no verified flow, and keep it out of collectives and traces"});
    }
  }
  connection.group = request.group;
  if (connection.service == ServiceType::kDatagram) return true;
  if (!connection.wire) {
    connection.wire = choose_pair(request);
    by_peer_[{request.source, connection.wire->peer_number}] = request.queue_pair;
  }
  const ListedQueuePair& wire = *connection.wire;
  connection.end_index =
      std::max(connection.end_index,
               unwrap_sequence(request.sequence, connection.end_index) + psns_of(request));
  TransportHeaders& headers = frame.transport;
  headers.queue_pair = wire.number;
  headers.sequence = wrap_sequence(std::int64_t{request.sequence} + wire.peer_first_psn);
  if (headers.reth) {
    headers.reth->key = wire.key.value_or(headers.reth->key);
    const MessageHeader message = request.payload ? request.payload->header : MessageHeader();
    headers.reth->address =
        wire.address + message.address + static_cast<std::uint64_t>(message.offset);
  }
  return true;
}

/// Chooses a free listed queue pair for a new flow. If the requester is RTL too, its frames have
/// already named the queue pair.
ListedQueuePair HostRequests::choose_pair(const Packet& request) const {
  const std::uint32_t usual = wrap_sequence(std::int64_t{request.queue_pair} + kFirstQueuePair);
  if (site_.listed.empty()) return {usual, request.source, usual};
  std::int64_t busy = 0;
  for (ListedQueuePair pair : site_.listed) {
    if (pair.peer != request.source || (site_.is_rtl(pair.peer) && pair.number != usual)) continue;
    pair.peer_first_psn = next_psns_.at(pair.number);
    if (by_peer_.count({pair.peer, pair.peer_number}) == 0) return pair;
    ++busy;
  }
  throw site_.table.settings().error(
      site_.table.key("queue_pairs"),
      {fmt::format("host{} has {} to the design at once, and {} with that peer", request.source,
                   counted(busy + 1, "flow"),
                   busy == 0 ? "no queue pair is listed"
                             : counted(busy, "queue pair is", "queue pairs are") + " listed"),
       "list another"});
}

void HostRequests::on_taken(const InboundFrame& request, Picoseconds now) {
  const Packet& packet = request.packet;
  const auto found = connections_.find(packet.queue_pair);
  if (found == connections_.end()) return;
  Connection& connection = found->second;
  if (connection.service != ServiceType::kReliable) return deliver({packet, request.tail_ps}, now);

  const std::int64_t index = unwrap_sequence(packet.sequence, connection.end_index);
  auto& early = connection.taken_early;
  early[index] = index + psns_of(packet);
  while (!early.empty() && early.begin()->first <= connection.taken_index)
    connection.taken_index =
        std::max(connection.taken_index, early.extract(early.begin()).mapped());
  if (index >= connection.answered_index)
    connection.unacknowledged.insert_or_assign(index, Arrival{packet, request.tail_ps});
  if (index != connection.expected_index) return;
  connection.expected_index += psns_of(packet);
  if (packet.wants_ack || packet.opcode == Opcode::kReadRequest)
    unanswered_.try_emplace(packet.queue_pair, packet);
}

bool HostRequests::address(Packet& answer, const RdmaFrame& frame, Picoseconds now) {
  site_.pair_for(answer.destination, frame.transport.queue_pair);
  const auto number = by_peer_.find({answer.destination, frame.transport.queue_pair});
  if (number == by_peer_.end()) return false;
  Connection& connection = connections_.at(number->second);
  answer.queue_pair = connection.peer_number;
  if (answer.opcode == Opcode::kCnp) return true;

  answer.sequence =
      wrap_sequence(std::int64_t{answer.sequence} - connection.wire.value().peer_first_psn);
  const std::int64_t index = unwrap_sequence(answer.sequence, connection.end_index);
  const bool is_nak = answer.opcode == Opcode::kNak || answer.opcode == Opcode::kRnrNak;
  const std::int64_t done_index = is_nak ? index : index + 1;
  if (done_index > connection.taken_index)
    throw TransportBreach("answers a request that the design has not had whole and sound");
  if (is_nak) connection.expected_index = index;
  if (const auto asked = unanswered_.find(number->second); asked != unanswered_.end()) {
    const PacketHeaders& request = asked->second;
    if (is_nak || (request.opcode == Opcode::kReadRequest
                       ? is_read_response(answer.opcode)
                       : done_index > unwrap_sequence(request.sequence, index)))
      unanswered_.erase(asked);
  }

  auto& waiting = connection.unacknowledged;
  if (is_read_response(answer.opcode)) {
    answer.group = connection.group;
    answer.payload.edit().header.moves_bytes = connection.moves_bytes;
    if (connection.moves_bytes) answer.payload.edit().bytes = frame.payload;
  } else if (const auto request = waiting.find(index); request != waiting.end()) {
    answer.sent_ps = request->second.packet.sent_ps;
  }
  connection.answered_index = std::max(connection.answered_index, done_index);
  while (!waiting.empty() && waiting.begin()->first < done_index)
    deliver(waiting.extract(waiting.begin()).mapped(), now);
  return true;
}

std::optional<PacketHeaders> HostRequests::unanswered() const {
  if (unanswered_.empty()) return std::nullopt;
  return unanswered_.begin()->second;
}

void HostRequests::deliver(const Arrival& arrival, Picoseconds now) {
  if (!carries_data(arrival.packet.opcode)) return;
  Packet packet;
  static_cast<PacketHeaders&>(packet) = arrival.packet;
  deliveries_.on_delivery(packet, arrival.tail_ps, std::max(now, arrival.tail_ps));
}

}  // namespace weft
