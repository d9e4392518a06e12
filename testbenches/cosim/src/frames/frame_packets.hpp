#pragma once

// Conversions between the fabric's packets and the frames at a design's pins.

#include <optional>
#include <string>
#include <variant>

#include <weft/link/link_config.hpp>
#include <weft/link/port_counters.hpp>
#include <weft/transport/transport.hpp>
#include <weft/wire/frame_codec.hpp>

#include "streams.hpp"

namespace weft {

/// What becomes of a frame that has come out of the RTL.
struct Departure {
  static Departure sent(Packet packet, bool is_new) { return {std::move(packet), {}, is_new}; }
  static Departure dropped(DropCause cause, bool is_new) { return {{}, cause, is_new}; }
  static Departure malformed(const char* reason, bool is_new) {
    return {{}, DropCause::kMalformed, is_new, reason};
  }

  // If neither is set, the frame was never a packet of the fabric.
  std::optional<Packet> packet{};
  std::optional<DropCause> drop{};
  bool is_new = false;           ///< the RTL made the frame, or made an extra copy of it
  const char* reason = nullptr;  ///< why the frame is malformed
  bool was_marked_here = false;
};

/// Returns a packet as an RDMA frame. If the packet moves no data, the payload is a pseudo-random
/// pattern, so that a design which mixes up bytes is caught.
RdmaFrame frame_for(const InboundFrame& inbound, const Framing& framing);

/// Returns the bytes of a packet's frame. `wire` encodes them if it has an encoder, and otherwise
/// they are those of `frame_for`. On Ethernet, `identification` goes into the IP header.
Octets octets_for(const InboundFrame& inbound, const Framing& framing, const TransportWire& wire,
                  std::uint16_t identification);

/// Decodes a frame. A flow-control frame counts as malformed.
std::variant<RdmaFrame, Malformed> decode_packet(const Framing& framing, const Octets& octets);

/// Builds a packet from nothing but a frame. The packet moves no data, and belongs to no traffic
/// source.
std::variant<Packet, Malformed> packet_from(const RdmaFrame& frame, const LinkConfig& link,
                                            HostId hosts, PayloadPool& payloads);

/// Names a packet for a message: "the write from host1 to host0 with PSN 7".
std::string describe_packet(const PacketHeaders& packet);

}  // namespace weft
