#pragma once

#include <array>

#include <weft/base/units.hpp>
#include <weft/wire/address.hpp>

namespace weft {

/// A credit update for one lane, as in InfiniBand's flow-control packet. Both counts are 12-bit
/// totals of blocks.
struct CreditUpdate {
  Lane lane = 0;
  std::uint16_t blocks_sent = 0;   ///< FCTBS
  std::uint16_t credit_limit = 0;  ///< FCCL
};

/// An IEEE 802.1Qbb frame: a pause time for each enabled priority. A time of zero resumes.
struct PauseFrame {
  LaneMask enabled = 0;
  std::array<std::uint16_t, kEthernetPriorities> quanta{};
};

/// A 64-byte frame, its preamble and its gap.
constexpr Bytes kPauseFrameWireBytes = 84;
/// A pause quantum is 512 bit times.
constexpr Bytes kPauseQuantumBytes = 64;

}  // namespace weft
