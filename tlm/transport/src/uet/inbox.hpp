#pragma once

#include <map>

#include <weft/transport/transport.hpp>

#include "receive_window.hpp"

namespace weft::uet {

/// The offset of a packet's data within its message.
inline Bytes offset_of(const PacketHeaders& packet, const Framing& framing) {
  return packet.transport_word * framing.mtu_bytes;
}

/// False for a request or a response that no correct peer in this delivery mode could have sent.
bool is_well_formed(const Packet& packet, const Connection& connection, DeliveryMode mode,
                    const Framing& framing);

/// False if a request names memory that the peer may not access. `memory` may be null.
bool is_allowed(const Packet& request, const HostMemory* memory);

/// The messages that arrive on a connection. Each message finishes as soon as all its packets have
/// arrived, even if earlier messages are incomplete.
class Inbox {
 public:
  /// A received message that needs an action, such as a completion or a response.
  struct Arrival {
    Opcode opcode = Opcode::kWrite;
    SourceId group = 0;
    MessageHeader header{};
  };

  /// The context must outlive this object.
  Inbox(const TransportContext& context, bool posts_receives);

  void post(const ReceiveRequest& request) { posted_[buffers_end_++] = request; }
  void repost() { ++buffers_end_; }
  bool has_buffer_for(const Packet& send) const {
    return send.payload->header.sends_before < buffers_end_;
  }

  /// Where the data of a write or a send goes.
  Segments target_of(const Packet& packet) const;
  /// Takes a new packet, which the caller has already added to the window. Returns true if the
  /// packet completes an Arrival.
  bool add(const Packet& packet, std::int64_t index, const ReceiveWindow& window) {
    return packet.ends_message ? add_last(packet, index, window)
                               : !unfinished_.empty() && fill(index);
  }
  /// Removes the next complete Arrival, in order of completion.
  Arrival pop() { return whole_.pop(); }

  /// Notifies the host of a write or a send that has been written to memory.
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

  /// Messages whose last packet has arrived while others are missing, by the last packet's index.
  std::map<std::int64_t, Unfinished> unfinished_;
  const Framing& framing_;
  Fifo<Arrival> whole_;
  std::int64_t buffers_end_;
  std::map<std::int64_t, ReceiveRequest> posted_;  ///< by the number of earlier sends
};

}  // namespace weft::uet
