#pragma once

#include <algorithm>

#include <weft/base/fifo.hpp>

namespace weft::uet {

/// Records which of a connection's packets have arrived: all those before one index, and a bitmap
/// for those after it.
class ReceiveWindow {
 public:
  explicit ReceiveWindow(std::int64_t first_index) : expected_(first_index) {}

  /// The first index that has not arrived.
  std::int64_t expected() const { return expected_; }
  /// How many packets have arrived beyond `expected`.
  std::int64_t out_of_order() const { return out_of_order_; }

  bool has(std::int64_t index) const {
    return index < expected_ || (word_of(index) >> (index % kWordBits) & 1U) != 0;
  }

  /// Records an arrival. The index must not have arrived before.
  void add(std::int64_t index) {
    if (index != expected_) {
      while (words_.size() <= place_of(index)) words_.push(0);
      words_[place_of(index)] |= std::uint64_t{1} << (index % kWordBits);
      ++out_of_order_;
      return;
    }
    for (advance(); out_of_order_ > 0 && has(expected_); advance()) --out_of_order_;
  }

  /// The bitmap of the 64 indices from `base`, which must not be before `expected`.
  std::uint64_t bits_from(std::int64_t base) const {
    const std::int64_t shift = base % kWordBits;
    return word_of(base) >> shift |
           (shift == 0 ? 0 : word_of(base + kWordBits) << (kWordBits - shift));
  }

  /// How many packets are missing, from `first` up to but not including `end`.
  std::int64_t count_missing(std::int64_t first, std::int64_t end) const {
    std::int64_t count = 0;
    for (first = std::max(first, expected_); first < end; ++first) count += has(first) ? 0 : 1;
    return count;
  }

 private:
  static constexpr std::int64_t kWordBits = 64;

  std::size_t place_of(std::int64_t index) const {
    return static_cast<std::size_t>(index / kWordBits - expected_ / kWordBits);
  }
  std::uint64_t word_of(std::int64_t index) const {
    return place_of(index) < words_.size() ? words_[place_of(index)] : 0;
  }
  void advance() {
    if (++expected_ % kWordBits == 0 && !words_.empty()) words_.pop();
  }

  std::int64_t expected_;
  std::int64_t out_of_order_ = 0;
  Fifo<std::uint64_t> words_;  ///< the bitmap, from the word that holds `expected_`
};

}  // namespace weft::uet
