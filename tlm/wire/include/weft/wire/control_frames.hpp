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

/// Under Ethernet's credits, a 20-bit total for one lane: of those that the receiver has freed, or
/// that the sender has consumed.
struct CreditTotal {
  Lane lane = 0;
  std::uint32_t credits = 0;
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

/// What Ethernet's link retry and credits send between two frames.
constexpr Bytes kOrderedSetBytes = 8;
/// The frame that has a sender's consumed credits is as long as a pause frame.
constexpr Bytes kCreditSyncWireBytes = kPauseFrameWireBytes;

/// Their sequence numbers and totals have 20 bits, and wrap.
constexpr int kLinkCounterBits = 20;
constexpr std::uint32_t wrap_link_counter(std::int64_t count) {
  return static_cast<std::uint32_t>(count & ((1 << kLinkCounterBits) - 1));
}
/// The most frames or credits that may be outstanding: any more could not be told from a deficit.
constexpr std::int64_t kMaxLinkWindow = std::int64_t{1} << (kLinkCounterBits - 1);

}  // namespace weft
