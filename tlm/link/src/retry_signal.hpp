#pragma once

#include <weft/wire/transfer.hpp>

namespace weft {

/// The signals between the two ends of Weft's own link retry, which are sent in the phase kRetry.
/// The transfer's `link_sequence` is the next number that the receiver expects. For kFlush, it is
/// the number that the receiver should expect from now on.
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
