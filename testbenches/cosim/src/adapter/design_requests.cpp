#include "design_requests.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <weft/wire/packet_frames.hpp>
#include <weft/wire/rdma_fields.hpp>

namespace weft {

void DesignRequests::address(Packet& request, const RdmaFrame& frame) {
  if (request.opcode == Opcode::kDatagram)
    throw TransportBreach("is on UD, and hosts take only RC and UC from RTL");
  Connection& connection = connection_for(request, frame);
  const std::optional<Reth>& reth = frame.transport.reth;
  if (reth && reth->key != connection.wire.peer_key.value_or(reth->key)) {
    throw TransportBreach(fmt::format("has the remote key {:#x}, and peer_key is {:#x}", reth->key,
                                      connection.wire.peer_key.value_or(0)));
  }
  if (!group_) group_ = site_.begin_source();
  request.group = *group_;
  request.queue_pair = connection.peer_number;
  request.sequence = wrap_sequence(std::int64_t{request.sequence} - connection.wire.first_psn);
  connection.last_index = unwrap_sequence(request.sequence, connection.last_index);
  place_in_message(connection, request, frame);
}

bool DesignRequests::address(RdmaFrame& frame, const Packet& answer) {
  if (answer.queue_pair >= connections_.size()) return false;
  Connection& connection = connections_[answer.queue_pair];
  frame.transport.queue_pair = connection.wire.number;
  if (answer.opcode == Opcode::kCnp) return true;
  frame.transport.sequence =
      wrap_sequence(std::int64_t{answer.sequence} + connection.wire.first_psn);

  // The peer has received every message before the one that this response refers to.
  auto& messages = connection.messages;
  const auto later = messages.upper_bound(unwrap_sequence(answer.sequence, connection.last_index));
  if (later != messages.begin()) messages.erase(messages.begin(), std::prev(later));
  return true;
}

DesignRequests::Connection& DesignRequests::connection_for(const Packet& request,
                                                           const RdmaFrame& frame) {
  const HostId peer = request.destination;
  const std::uint32_t peer_number = frame.transport.queue_pair;
  if (const auto known = by_peer_.find({peer, peer_number}); known != by_peer_.end())
    return *known->second;
  const ListedQueuePair* listed = site_.pair_for(peer, peer_number);

  const bool is_uc = request.opcode != Opcode::kReadRequest && is_unreliable(request);
  QueuePairOptions options{is_uc ? ServiceType::kUnreliable : ServiceType::kReliable,
                           request.priority, this, &site_.memories[peer]};
  options.entropy = request.entropy;
  HostAdapter& adapter = site_.adapter_of(peer);
  if (site_.is_rtl(peer)) options.number = request.queue_pair;
  if (options.number && adapter.is_open(*options.number))
    throw TransportBreach(fmt::format("is for queue pair {}, which has another peer", peer_number));
  const QueuePairNumber opened = adapter.open(options);
  adapter.set_peer(opened, site_.host, static_cast<QueuePairNumber>(connections_.size()));

  connections_.push_back({listed != nullptr
                              ? *listed
                              : ListedQueuePair{peer_number, peer, peer_number, request.sequence},
                          opened});
  return *(by_peer_[{peer, peer_number}] = &connections_.back());
}

/// Fills in a request's message header. Only the first packet of a message gives the address, the
/// length and the packet size, so they are kept for the later packets.
void DesignRequests::place_in_message(Connection& connection, Packet& request,
                                      const RdmaFrame& frame) {
  PayloadBlock& block = request.payload.edit();
  const std::int64_t index = connection.last_index;
  const bool is_send = request.opcode == Opcode::kSend;
  block.header.moves_bytes = !is_send;
  if (frame.transport.reth) block.header.address = frame.transport.reth->address;
  if (request.opcode == Opcode::kReadRequest) return;

  auto& messages = connection.messages;
  if (request.starts_message && index > connection.last_start) {
    connection.last_start = index;
    block.header.sends_before = connection.sends;
    connection.sends += is_send ? 1 : 0;
    if (is_unreliable(request)) messages.clear();
    messages[index] = {block.header, request.payload_bytes};
  }
  const auto later = messages.upper_bound(index);
  if (later == messages.begin()) {  // a retransmission of a message that the peer already has
    block.header.moves_bytes = false;
    return;
  }
  const auto& [first_index, message] = *std::prev(later);
  block.header = message.header;
  block.header.offset = (index - first_index) * message.packet_bytes;
  if (!block.header.moves_bytes) return;
  block.bytes = frame.payload;
  const Bytes end = block.header.offset + request.payload_bytes;
  if (request.ends_message ? end == block.header.message_bytes : end < block.header.message_bytes)
    return;
  throw TransportBreach(fmt::format("{} after {} B, and its DMA length is {}",
                                    request.ends_message ? "ends its message" : "goes on",
                                    count_of(end), count_of(block.header.message_bytes)));
}

}  // namespace weft
