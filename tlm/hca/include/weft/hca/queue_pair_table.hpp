#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <unordered_map>

#include <weft/hca/queue_pair.hpp>
#include <weft/sim/event.hpp>

namespace weft {

/// The open queue pairs of an adapter, indexed by number.
class QueuePairTable {
 public:
  bool has(QueuePairNumber number) const { return pairs_.count(number) != 0; }
  /// Throws std::out_of_range if the queue pair is not open.
  QueuePair& at(QueuePairNumber number) const { return *pairs_.at(number); }

  /// Returns null if the queue pair is not open.
  QueuePair* find(QueuePairNumber number) {
    QueuePair* pair = recent(number).pair;
    return pair != nullptr && pair->number() == number ? pair : look_up(number);
  }

  /// Returns a number for a new queue pair. Numbers are not reused until they wrap, so a late
  /// packet never reaches the wrong queue pair.
  QueuePairNumber unused_number() {
    do {
      if ((++last_number_ & kNamedByPeer) != 0) last_number_ += kNamedByPeer;
      last_number_ %= 1U << Event::kArgumentBits;
    } while (last_number_ == 0 || has(last_number_));
    return last_number_;
  }

  void add(std::unique_ptr<QueuePair> pair) {
    const QueuePairNumber number = pair->number();
    NumberRange& range = opened_[kind_of(number)];
    range = {std::min(range.min, number), std::max(range.max, number)};
    pairs_[number] = std::move(pair);
  }

  /// Returns false if this number has certainly never been open. Only the minimum and maximum of
  /// each kind of number are kept, since a set of all the numbers would grow with the run.
  bool may_have_been_open(QueuePairNumber number) const {
    const NumberRange& range = opened_[kind_of(number)];
    return number >= range.min && number <= range.max;
  }

  /// Calls `visit(pair)` for each open queue pair, in no particular order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& entry : pairs_) visit(*entry.second);
  }

  /// The queue pair must be open.
  std::unique_ptr<QueuePair> remove(QueuePairNumber number) {
    recent(number) = {};
    return std::move(pairs_.extract(number).mapped());
  }

 private:
  friend struct Prefetcher<Hca>;

  struct Recent {
    QueuePair* pair = nullptr;
    Endpoint* endpoint = nullptr;
  };

  struct NumberRange {
    QueuePairNumber min = ~QueuePairNumber{0};
    QueuePairNumber max = 0;
  };

  static std::size_t kind_of(QueuePairNumber number) {
    return (number & kNamedByPeer) != 0 ? 1 : 0;
  }

  /// Returns a number's index in `recent_`. Both kinds of number count from 1, so the numbers that
  /// peers choose are offset by two to avoid collisions.
  static std::size_t place_of(QueuePairNumber number) {
    return (number + number / (kNamedByPeer / 2)) % 4;
  }
  Recent& recent(QueuePairNumber number) { return recent_[place_of(number)]; }

  [[gnu::noinline]] QueuePair* look_up(QueuePairNumber number) {
    const auto entry = pairs_.find(number);
    if (entry == pairs_.end()) return nullptr;
    return (recent(number) = {entry->second.get(), entry->second->endpoint.get()}).pair;
  }

  std::array<Recent, 4> recent_{};  ///< a cache of `pairs_`, indexed by `place_of`
  std::unordered_map<QueuePairNumber, std::unique_ptr<QueuePair>> pairs_;
  QueuePairNumber last_number_ = 0;
  std::array<NumberRange, 2>
      /// the range of the numbers that the adapter chose, and of those that peers chose
      opened_{};
};

}  // namespace weft
