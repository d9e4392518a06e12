#pragma once

#include <map>

#include <weft/transport/transport.hpp>

#include "receive_window.hpp"

namespace weft::uet {

/// Where a packet's data goes in its message.
inline Bytes offset_of(const PacketHeaders& packet, const Framing& framing) {
  return packet.transport_word * framing.mtu_bytes;
}

/// False for a request or a response that no peer of this mode could have sent.
bool is_well_formed(const Packet& packet, const Connection& connection, DeliveryMode mode,
                    const Framing& framing);

/// False if a request names bytes that its peer may not reach. `memory` may be null.
bool is_allowed(const Packet& request, const HostMemory* memory);

/// The messages that come in on a connection. Each is finished as soon as it is whole, whatever is
/// missing of others.
class Inbox {
 public:
  /// A message that something must be done about.
  struct Arrival {
    Opcode opcode = Opcode::kWrite;
    SourceId group = 0;
    MessageHeader header{};
  };

  /// The context must outlive it.
  Inbox(const TransportContext& context, bool posts_receives);

  void post(const ReceiveRequest& request) { posted_[buffers_end_++] = request; }
  void repost() { ++buffers_end_; }
  bool has_buffer_for(const Packet& send) const {
    return send.payload->header.sends_before < buffers_end_;
  }

  /// Where the data of a write or a send goes.
  Segments target_of(const Packet& packet) const;
  /// Takes a new packet, which the window already has. Returns true if it makes an Arrival whole.
  bool add(const Packet& packet, std::int64_t index, const ReceiveWindow& window) {
    return packet.ends_message ? add_last(packet, index, window)
                               : !unfinished_.empty() && fill(index);
  }
  /// In the order in which they were made whole.
  Arrival pop() { return whole_.pop(); }

  /// Tells the host of a write or a send that has landed.
  void complete(const Arrival& arrival, bool is_refused, EndpointOwner& owner, Picoseconds now);

 private:
  struct Unfinished {
    Arrival arrival;
    std::int64_t first_index;
    std::int64_t missing;
  };

  [[gnu::noinline]] bool add_last(const Packet& packet, std::int64_t index,
                                  const ReceiveWindow& window);
  [[gnu::noinline]] bool fill(std::int64_t index);

  std::map<std::int64_t, Unfinished> unfinished_;  ///< by the index of the last, which has come
  const Framing& framing_;
  Fifo<Arrival> whole_;
  std::int64_t buffers_end_;
  std::map<std::int64_t, ReceiveRequest> posted_;  ///< by how many sends came before
};

}  // namespace weft::uet
