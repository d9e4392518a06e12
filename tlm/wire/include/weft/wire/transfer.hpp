#pragma once

#include <weft/wire/control_frames.hpp>
#include <weft/wire/packet.hpp>

namespace weft {

/// The kind of frame that a call on a link announces. It decides which member of the Transfer is
/// valid.
enum class LinkPhase : std::uint8_t {
  kPacket,
  kCredit,
  kPause,
  /// The last packet has a bad CRC. If `packet.is_corrupt` is set, the sender stomped the CRC
  /// itself, so a retry cannot repair the packet.
  kAbort,
  /// A frame of a user's own flow control. `packet.frame_bytes` is its size on the wire. The flow
  /// control defines the meaning of the packet's other fields.
  kFlowControl,
  kRetry,            ///< the same, for a frame of a link retry
  kCreditsFreed,     ///< Ethernet's ordered set of freed credits, in `total`
  kCreditsConsumed,  ///< Ethernet's frame of consumed credits, in `total`
  /// On a link of flits, a packet in progress is interrupted: see `Transfer::gap`.
  kGap,
};

/// An interruption of a lane's latest packet. The packet's last `left_ps` of wire time do not start
/// until the transfer's `duration_ps` has passed. Its tail may therefore arrive later than was
/// announced.
struct PacketGap {
  Lane lane = 0;
  Picoseconds left_ps = 0;
};

/// The TLM payload of the link protocol, which describes one frame. It belongs to the caller, and
/// is valid only during the call.
struct Transfer {
  Picoseconds duration_ps = 0;  ///< from the frame's first bit to its last
  Packet packet{};
  CreditUpdate credit{};
  PauseFrame pause{};
  /// The sequence number that a link retry puts in a packet's preamble.
  std::uint32_t link_sequence = 0;
  bool is_replay = false;
  CreditTotal total{};
  PacketGap gap{};
};

}  // namespace weft
