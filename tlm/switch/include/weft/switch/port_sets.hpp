#pragma once

#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include <weft/wire/packet.hpp>

namespace weft {

/// An array of sets of a switch's ports. Each set is a bitmap, and all share one allocation.
class PortSets {
 public:
  PortSets(std::size_t sets, std::size_t ports)
      : words_each_((ports + kWordBits - 1) / kWordBits), words_(sets * words_each_) {}

  void insert(std::size_t set, PortId port) { word_of(set, port) |= bit_of(port); }
  void erase(std::size_t set, PortId port) { word_of(set, port) &= ~bit_of(port); }

  /// Visits a set's members from `first` upwards and then from 0, until `visit` returns false.
  template <class Visit>
  void visit_round_robin(std::size_t set, PortId first, Visit visit) const {
    if (first >= words_each_ * kWordBits) first = 0;
    const std::uint64_t before_first = bit_of(first) - 1;
    for (std::size_t step = 0, word = first / kWordBits; step <= words_each_; ++step) {
      std::uint64_t rest = words_[set * words_each_ + word];
      if (step == 0) rest &= ~before_first;
      if (step == words_each_) rest &= before_first;
      for (; rest != 0; rest &= rest - 1) {
        if (!visit(static_cast<PortId>(word * kWordBits + __builtin_ctzll(rest)))) return;
      }
      if (++word == words_each_) word = 0;
    }
  }

  bool empty(std::size_t set) const {
    const auto first = words_.begin() + static_cast<std::ptrdiff_t>(set * words_each_);
    return std::accumulate(first, first + static_cast<std::ptrdiff_t>(words_each_),
                           std::uint64_t{0}, std::bit_or<>()) == 0;
  }

  template <class Fetch>
  void fetch_sets(std::size_t first, std::size_t count, Fetch fetch) const {
    fetch(&words_[first * words_each_], count * words_each_ * sizeof(std::uint64_t));
  }

 private:
  static constexpr std::size_t kWordBits = 64;

  static std::uint64_t bit_of(PortId port) { return std::uint64_t{1} << port % kWordBits; }
  std::uint64_t& word_of(std::size_t set, PortId port) {
    return words_[set * words_each_ + port / kWordBits];
  }

  std::size_t words_each_;
  std::vector<std::uint64_t> words_;
};

/// One set of ports. The time to empty it does not depend on the number of ports in the switch.
class PortSet {
 public:
  explicit PortSet(std::size_t ports) : words_((ports + kWordBits - 1) / kWordBits) {}

  void insert(PortId port) {
    words_[port / kWordBits] |= std::uint64_t{1} << port % kWordBits;
    words_in_use_ |= std::uint64_t{1} << port / kWordBits;
  }

  bool empty() const { return words_in_use_ == 0; }

  template <class Fetch>
  void fetch_words(Fetch fetch) const {
    fetch(words_.data(), words_.size() * sizeof(std::uint64_t));
  }

  /// Visits the members in ascending order, and empties the set.
  template <class Visit>
  void drain(Visit visit) {
    for (auto words = std::exchange(words_in_use_, 0); words != 0; words &= words - 1) {
      const std::size_t word = __builtin_ctzll(words);
      for (auto rest = std::exchange(words_[word], 0); rest != 0; rest &= rest - 1)
        visit(static_cast<PortId>(word * kWordBits + __builtin_ctzll(rest)));
    }
  }

 private:
  static constexpr std::size_t kWordBits = 64;
  static_assert(kMaxPorts <= kWordBits * kWordBits);

  std::vector<std::uint64_t> words_;
  std::uint64_t words_in_use_ = 0;
};

}  // namespace weft
