#pragma once

#include <cstdint>

#include <weft/base/released.hpp>
#include <weft/base/units.hpp>
#include <weft/wire/address.hpp>
#include <weft/wire/opcode.hpp>
#include <weft/wire/payload.hpp>

namespace weft {

/// The fields that every packet has.
struct PacketHeaders {
  PacketHeaders()
      : starts_message(false),
        ends_message(false),
        wants_ack(false),
        congestion_marked(false),
        is_corrupt(false),
        is_trimmed(false),
        lane_step(0),
        is_access_error(false),
        echoes_mark(false),
        has_bad_icrc(false),
        transport_bits(0) {}

  /// When the packet's first bit left the source adapter. An acknowledgement echoes the time of the
  /// request that it answers.
  Picoseconds sent_ps = 0;
  HostId source = 0;
  HostId destination = 0;
  QueuePairNumber queue_pair = 0;  ///< at the destination
  std::uint32_t sequence = 0;      ///< the 24-bit packet sequence number (PSN)
  /// A header field for the transport's own use, which no switch reads. rdma_fields.hpp shows how
  /// RDMA uses it. A longer header goes in the payload block.
  std::uint32_t transport_word = 0;
  std::uint16_t payload_bytes = 0;
  std::uint16_t frame_bytes = 0;  ///< as held in a buffer: with headers, without preamble and gap
  std::uint16_t entropy = 0;      ///< the UDP source port, which ECMP hashes
  SourceId group = 0;             ///< in a data packet: the traffic source, for statistics
  Opcode opcode = Opcode::kWrite;
  Priority priority = 0;
  bool starts_message : 1;
  bool ends_message : 1;
  bool wants_ack : 1;
  bool congestion_marked : 1;  ///< ECN's CE, or InfiniBand's FECN
  bool is_corrupt : 1;         ///< set by a receiver that has been notified of a bad CRC
  bool is_trimmed : 1;         ///< a switch has removed its payload
  /// how many lanes above its priority's lane it travels, in a dragonfly
  std::uint8_t lane_step : 2;
  bool is_access_error : 1;  ///< in a NAK: the responder's memory refused the packet
  bool echoes_mark : 1;      ///< in an acknowledgement: the acknowledged packet was marked
  bool has_bad_icrc : 1;     ///< switches forward the packet, and its destination drops it
  /// More bits for the transport's own use.
  std::uint8_t transport_bits : 5;
};

/// A packet in the model. It is a self-contained value: it owns its payload, and refers to nothing
/// inside any device.
struct Packet : ReleasedMembers<Packet>, PacketHeaders {
  PayloadPtr payload;

  /// True if the packet carries real data, and not only a size.
  bool moves_bytes() const { return payload && !payload->bytes.empty(); }
  /// The packet's P_Key. The headers have no spare bits, so any key but the default is kept in the
  /// payload block.
  Pkey pkey() const { return payload ? payload->pkey : kDefaultPkey; }
};

/// A cut-through switch needs this much of a frame to route it.
constexpr Bytes kCutThroughBytes = 64;

/// The time from a frame's first bit until a cut-through switch can route the frame.
constexpr Picoseconds header_time(Bytes frame_bytes, BitsPerSecond rate) {
  return time_to_send(frame_bytes < kCutThroughBytes ? frame_bytes : kCutThroughBytes, rate);
}

}  // namespace weft
