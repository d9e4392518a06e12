#pragma once

#include <weft/wire/control_frames.hpp>
#include <weft/wire/packet.hpp>

namespace weft {

/// What a call on a link announces, and so which member of the Transfer counts.
enum class LinkPhase : std::uint8_t {
  kPacket,
  kCredit,
  kPause,
  /// With `packet.is_corrupt`, the sender has spoilt the packet itself, so no retry can mend it.
  kAbort,
  /// A frame of a flow control of a user's own. `packet.frame_bytes` is its size on the wire, and
  /// the packet's other fields mean what that flow control wants them to.
  kFlowControl,
  kRetry,            ///< likewise, of a link retry
  kCreditsFreed,     ///< Ethernet's ordered set, in `total`
  kCreditsConsumed,  ///< and its frame
};

/// The payload of the link protocol. It belongs to the caller, and lives only for the call.
struct Transfer {
  Picoseconds duration_ps = 0;  ///< from the frame's first bit to its last
  Packet packet{};
  CreditUpdate credit{};
  PauseFrame pause{};
  /// What a link retry puts in a packet's preamble.
  std::uint32_t link_sequence = 0;
  bool is_replay = false;
  CreditTotal total{};
};

}  // namespace weft
