#pragma once

#include <cstdint>

#include <weft/base/message.hpp>
#include <weft/base/units.hpp>

namespace weft {

/// A virtual lane of an InfiniBand link, or a priority of an Ethernet one.
using Lane = std::uint8_t;
/// A set of lanes, a bit each.
using LaneMask = std::uint16_t;
using PortId = std::uint16_t;
using QueuePairNumber = std::uint32_t;

constexpr int kEthernetPriorities = 8;
constexpr int kServiceLevels = 16;
/// InfiniBand's management lane, which takes no data. It also stands for "no lane".
constexpr Lane kNoLane = 15;
constexpr int kMaxPorts = 4096;
/// In place of a host: the reduction engine of the switch at the link's other end.
constexpr HostId kReductionEngine = ~HostId{0};

constexpr LaneMask lane_bit(int lane) { return static_cast<LaneMask>(1U << lane); }
constexpr bool has_lane(LaneMask lanes, int lane) { return (lanes & lane_bit(lane)) != 0; }
constexpr LaneMask without(LaneMask lanes, LaneMask removed) {
  return static_cast<LaneMask>(lanes & ~removed);
}
/// The set must not be empty.
constexpr Lane lowest_lane(LaneMask lanes) { return static_cast<Lane>(__builtin_ctz(lanes)); }
constexpr LaneMask without_lowest(LaneMask lanes) {
  return static_cast<LaneMask>(lanes & (lanes - 1));
}

/// Packet kinds, as far as they differ in size or handling.
enum class Opcode : std::uint8_t {
  kWriteFirst,  ///< opens a write, and carries its remote address
  kWrite,
  kSend,
  kDatagram,
  kReadResponse,
  kReadResponseEdge,  ///< the first or last, which also carries an acknowledgement
  kReadRequest,
  kAck,
  kNak,
  kRnrNak,  ///< the NAK for a send that finds no receive buffer
  kCnp,     ///< a congestion notification: RoCEv2's CNP, or InfiniBand's BECN

  // As release 0.1 named them.
  kNotReady = kRnrNak,
  kCongestionNotice = kCnp,
};

constexpr bool carries_data(Opcode opcode) { return opcode <= Opcode::kReadResponseEdge; }
constexpr bool is_read_response(Opcode opcode) {
  return opcode == Opcode::kReadResponse || opcode == Opcode::kReadResponseEdge;
}

/// A packet's headers and size. It is a value: whoever keeps one keeps a copy.
struct Packet {
  static constexpr std::uint32_t kNoAttachment = ~0U;

  Packet()
      : starts_message(false),
        ends_message(false),
        wants_ack(false),
        congestion_marked(false),
        is_corrupt(false),
        lane_step(0),
        is_access_error(false) {}

  bool has_cargo() const { return attachment != kNoAttachment && opcode <= Opcode::kReadRequest; }

  /// When its first bit left the source adapter; an acknowledgement echoes its request's.
  Picoseconds sent_ps = 0;
  HostId source = 0;
  HostId destination = 0;
  QueuePairNumber queue_pair = 0;  ///< at the destination
  std::uint32_t sequence = 0;      ///< the 24-bit PSN
  /// A slot in the PayloadPool; or, in an acknowledgement, the PSN of the packet that it answers.
  std::uint32_t attachment = kNoAttachment;
  std::uint16_t payload_bytes = 0;
  std::uint16_t frame_bytes = 0;  ///< as held in a buffer: with headers, without preamble and gap
  std::uint16_t entropy = 0;      ///< the UDP source port, which ECMP hashes
  SourceId group = 0;             ///< the traffic source, for statistics
  Opcode opcode = Opcode::kWrite;
  Priority priority = 0;
  bool starts_message : 1;
  bool ends_message : 1;
  bool wants_ack : 1;
  bool congestion_marked : 1;  ///< ECN's CE, or InfiniBand's FECN
  bool is_corrupt : 1;         ///< set by a receiver that has been told of a bad CRC
  std::uint8_t lane_step : 2;  ///< how far above its priority's own lane it travels, in a dragonfly
  bool is_access_error : 1;    ///< of a NAK: the responder's memory refused the packet
  Lane arrival_lane = 0;       ///< set by a switch, since `lane_step` may then change
};

/// InfiniBand's flow-control packet for one lane. Both counts are 12-bit totals of blocks.
struct CreditUpdate {
  Lane lane = 0;
  std::uint16_t blocks_sent = 0;   ///< FCTBS
  std::uint16_t credit_limit = 0;  ///< FCCL
};

/// Cut-through needs this much of a frame to route it.
constexpr Bytes kCutThroughBytes = 64;

/// From a frame's first bit to when it can be routed.
constexpr Picoseconds header_time(Bytes frame_bytes, BitsPerSecond rate) {
  return time_to_send(frame_bytes < kCutThroughBytes ? frame_bytes : kCutThroughBytes, rate);
}

constexpr Bytes kCreditUpdateWireBytes = 6;
/// A 64-byte frame, its preamble and its gap.
constexpr Bytes kPauseFrameWireBytes = 84;
/// A pause quantum is 512 bit times.
constexpr Bytes kPauseQuantumBytes = 64;

}  // namespace weft
