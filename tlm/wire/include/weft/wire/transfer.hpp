#pragma once

#include <array>

#include <weft/wire/packet.hpp>

namespace weft {

/// An IEEE 802.1Qbb frame: a pause time for each enabled priority. A time of zero resumes.
struct PauseFrame {
  LaneMask enabled = 0;
  std::array<std::uint16_t, kEthernetPriorities> quanta{};
};

/// What a call on a link announces, and so which member of the Transfer counts.
enum class LinkPhase : std::uint8_t { kPacket, kCredit, kPause, kAbort };

/// The payload of the link protocol. It belongs to the caller, and lives only for the call.
struct Transfer {
  Picoseconds duration_ps = 0;  ///< from the frame's first bit to its last
  Packet packet{};
  CreditUpdate credit{};
  PauseFrame pause{};
};

}  // namespace weft
