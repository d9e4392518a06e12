#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include <weft/base/message.hpp>

namespace weft {

/// What an atomic request does to a word of the responder's memory.
struct Atomic {
  static constexpr Atomic fetch_add(std::uint64_t addend) {
    return {AtomicKind::kFetchAdd, addend};
  }
  static constexpr Atomic compare_swap(std::uint64_t expected, std::uint64_t desired) {
    return {AtomicKind::kCompareSwap, desired, expected};
  }

  AtomicKind kind = AtomicKind::kNone;
  std::uint64_t operand = 0;  ///< the value to add, or to swap in
  std::uint64_t compare = 0;

  explicit operator bool() const { return kind != AtomicKind::kNone; }

  /// The word's value after the operation.
  std::uint64_t applied_to(std::uint64_t word) const {
    if (kind == AtomicKind::kFetchAdd) return word + operand;
    return word == compare ? operand : word;
  }
};

/// Reads an atomic's word from memory or from a packet's payload block. In both, a word has the
/// host's byte order.
inline std::uint64_t word_at(const std::uint8_t* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// The reverse of `word_at`.
inline std::vector<std::uint8_t> bytes_of_word(std::uint64_t word) {
  std::vector<std::uint8_t> bytes(sizeof word);
  std::memcpy(bytes.data(), &word, sizeof word);
  return bytes;
}

}  // namespace weft
