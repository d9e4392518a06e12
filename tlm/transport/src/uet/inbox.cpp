#include "inbox.hpp"

#include "headers.hpp"

namespace weft::uet {

bool is_well_formed(const Packet& packet, const Connection& connection, DeliveryMode mode,
                    const Framing& framing) {
  if (packet.source != connection.peer_host || !packet.payload ||
      packet.opcode == Opcode::kDatagram || packet.payload_bytes > framing.mtu_bytes ||
      has(packet, kOrdered) != (mode == DeliveryMode::kOrdered) ||
      has(packet, kIdempotent) != (mode == DeliveryMode::kIdempotent))
    return false;
  return !packet.moves_bytes() || (packet.payload->bytes.size() == packet.payload_bytes &&
                                   offset_of(packet, framing) + packet.payload_bytes <=
                                       packet.payload->header.message_bytes);
}

bool is_allowed(const Packet& request, const HostMemory* memory) {
  const MessageHeader& header = request.payload->header;
  const bool names_memory = request.opcode != Opcode::kSend && !is_read_response(request.opcode);
  return !header.moves_bytes || !names_memory || memory == nullptr ||
         memory->is_registered({header.address, header.message_bytes});
}

Inbox::Inbox(const TransportContext& context, bool posts_receives)
    : framing_(context.framing),
      buffers_end_(
          posts_receives ? 0 : context.reliability.receive_queue_depth.value_or(kUnlimited / 2)) {}

Segments Inbox::target_of(const Packet& packet) const {
  const MessageHeader& header = packet.payload->header;
  const Bytes offset = offset_of(packet, framing_);
  if (packet.opcode == Opcode::kSend) {
    if (const auto buffer = posted_.find(header.sends_before); buffer != posted_.end())
      return slice(buffer->second.local, offset, packet.payload_bytes);
  }
  if (!packet.moves_bytes()) return {};
  return {{header.address + static_cast<std::uint64_t>(offset), packet.payload_bytes}};
}

bool Inbox::add_last(const Packet& packet, std::int64_t index, const ReceiveWindow& window) {
  const Arrival arrival{packet.opcode, packet.group, packet.payload->header};
  if (packet.opcode == Opcode::kWrite && !arrival.header.tells_receiver) return false;
  const std::int64_t first_index = index - packet.transport_word;
  const std::int64_t missing = window.count_missing(first_index, index);
  if (missing > 0) {
    unfinished_.emplace(index, Unfinished{arrival, first_index, missing});
  } else {
    whole_.push(arrival);
  }
  return missing == 0;
}

bool Inbox::fill(std::int64_t index) {
  const auto entry = unfinished_.lower_bound(index);
  if (entry == unfinished_.end() || entry->second.first_index > index ||
      --entry->second.missing > 0)
    return false;
  whole_.push(unfinished_.extract(entry).mapped().arrival);
  return true;
}

void Inbox::complete(const Arrival& arrival, bool is_refused, EndpointOwner& owner,
                     Picoseconds now) {
  const MessageHeader& header = arrival.header;
  const bool is_send = arrival.opcode == Opcode::kSend;
  Completion completion{header.message_id,
                        Completion::Kind::kReceived,
                        Completion::Status::kSuccess,
                        is_send ? Operation::kSend : Operation::kWrite,
                        owner.connection().number,
                        header.message_bytes};
  const auto buffer = posted_.extract(is_send ? header.sends_before : -1);
  if (buffer) {
    completion.id = buffer.mapped().id;
    if (total_bytes_of(buffer.mapped().local) < completion.bytes)
      completion.status = Completion::Status::kTooLong;
  }
  if (is_refused) completion.status = Completion::Status::kLocalAccessError;
  owner.complete(completion, now, header.tells_receiver || !buffer.empty());
}

}  // namespace weft::uet
