#pragma once

#include <array>

#include <weft/base/units.hpp>
#include <weft/wire/address.hpp>

namespace weft {

/// A credit update for one lane, as in InfiniBand's flow-control packet. Both counts are running
/// totals of blocks, which wrap at 12 bits.
struct CreditUpdate {
  Lane lane = 0;
  std::uint16_t blocks_sent = 0;   ///< FCTBS: flow control total blocks sent
  std::uint16_t credit_limit = 0;  ///< FCCL: flow control credit limit
};

/// A 20-bit running total for one lane, under Ethernet's credit-based flow control. It counts
/// either the credits that the receiver has freed, or the credits that the sender has consumed.
struct CreditTotal {
  Lane lane = 0;
  std::uint32_t credits = 0;
};

/// An IEEE 802.1Qbb frame: a pause time for each enabled priority. A time of zero resumes.
struct PauseFrame {
  LaneMask enabled = 0;
  std::array<std::uint16_t, kEthernetPriorities> quanta{};
};

/// A 64-byte frame, with its preamble and inter-frame gap.
constexpr Bytes kPauseFrameWireBytes = 84;
/// A pause quantum is 512 bit times.
constexpr Bytes kPauseQuantumBytes = 64;

/// The size of an ordered set: a control word that Ethernet's link retry and credits send between
/// two frames.
constexpr Bytes kOrderedSetBytes = 8;
/// The frame that carries a sender's total of consumed credits is as long as a pause frame.
constexpr Bytes kCreditSyncWireBytes = kPauseFrameWireBytes;

/// Ethernet's link retry sequence numbers and credit totals have 20 bits, and wrap.
constexpr int kLinkCounterBits = 20;
/// Wraps a count to kLinkCounterBits.
constexpr std::uint32_t wrap_link_counter(std::int64_t count) {
  return static_cast<std::uint32_t>(count & ((1 << kLinkCounterBits) - 1));
}
/// The maximum number of frames or credits that may be outstanding. It is half the counters' range,
/// since a larger difference would look negative.
constexpr std::int64_t kMaxLinkWindow = std::int64_t{1} << (kLinkCounterBits - 1);

}  // namespace weft
