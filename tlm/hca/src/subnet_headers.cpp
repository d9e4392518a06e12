// The part of Hca that handles P_Keys and global route headers. The transports see neither.

#include <weft/hca/hca.hpp>
#include <weft/wire/pkey_tables.hpp>

namespace weft {

/// Tells the queue pair the size of the global header on its next packet. Credits and pacing need a
/// packet's size before the packet is made.
void Hca::expect_packet_to(QueuePair& pair, HostId peer) const {
  const Bytes bytes = is_in_other_subnet(peer) ? link().framing.global_header_bytes() : Bytes{0};
  pair.set_added_bytes(static_cast<std::uint8_t>(count_of(bytes)));
}

void Hca::expect_datagram(QueuePair& pair, HostId destination) const {
  if (!pair.datagram_destinations) pair.datagram_destinations = std::make_unique<Fifo<HostId>>();
  pair.datagram_destinations->push(destination);
  expect_packet_to(pair, pair.datagram_destinations->front());
}

void Hca::add_subnet_headers(Packet& packet, QueuePair& pair) {
  if (is_in_other_subnet(packet.destination)) link().framing.add_global_header(packet);
  if (const auto& destinations = pair.datagram_destinations;
      destinations && !destinations->empty() && packet.ends_message) {
    destinations->pop();
    if (!destinations->empty()) expect_packet_to(pair, destinations->front());
  }
  if (!config_.pkeys) return;
  const bool is_bare = !packet.payload;
  if (is_bare) packet.payload = payloads().make();
  PayloadBlock& block = packet.payload.edit();
  block.pkey = config_.pkeys->key_for(host_, packet.destination, pair.options.pkey);
  block.is_only_for_pkey = is_bare;
}

bool Hca::take_pkey(Packet& packet, PortId id) {
  if (!config_.pkeys) return true;
  if (config_.pkeys->admits(host_, packet.pkey())) {
    if (packet.payload && packet.payload->is_only_for_pkey) packet.payload = {};
    return true;
  }
  note_packet_gone();
  port(id).release(lane_of(packet), packet.frame_bytes);
  count_drop(id, packet, DropCause::kPkey);
  return false;
}

}  // namespace weft
