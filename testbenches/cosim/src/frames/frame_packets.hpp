#pragma once

// Between the fabric's packets and the frames at a design's pins.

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

  // With neither, it was never a packet of the fabric's.
  std::optional<Packet> packet{};
  std::optional<DropCause> drop{};
  bool is_new = false;           ///< the RTL made it, or made a further copy
  const char* reason = nullptr;  ///< for which it is malformed
  bool was_marked_here = false;
};

/// Where a packet moves no data, its payload is a pattern and not zeros, so that a design which
/// mixes bytes up is caught.
RdmaFrame frame_for(const InboundFrame& inbound, const Framing& framing);

/// The same as bytes, or those of `wire` if the transport has one. On Ethernet, `identification`
/// goes into the IP header.
Octets octets_for(const InboundFrame& inbound, const Framing& framing, const TransportWire& wire,
                  std::uint16_t identification);

/// Refuses the frames that are not packets.
std::variant<RdmaFrame, Malformed> decode_packet(const Framing& framing, const Octets& octets);

/// The packet that a frame alone describes. It moves no data, and belongs to no traffic source.
std::variant<Packet, Malformed> packet_from(const RdmaFrame& frame, const LinkConfig& link,
                                            HostId hosts, PayloadPool& payloads);

/// "the write from host1 to host0 with PSN 7".
std::string describe_packet(const PacketHeaders& packet);

}  // namespace weft
