#pragma once

#include <weft/wire/transfer.hpp>

namespace weft {

/// What the two ends of Weft's own link retry tell each other, in the phase kRetry. Its
/// `link_sequence` is the next number that the receiver expects, or after a flush should expect.
enum class RetrySignal : std::uint8_t { kAck, kNack, kFlush };

inline Transfer transfer_of(RetrySignal signal, std::uint32_t sequence) {
  Transfer transfer;
  transfer.packet.transport_word = static_cast<std::uint32_t>(signal);
  transfer.link_sequence = sequence;
  return transfer;
}

inline RetrySignal signal_of(const Transfer& transfer) {
  return static_cast<RetrySignal>(transfer.packet.transport_word);
}

}  // namespace weft
