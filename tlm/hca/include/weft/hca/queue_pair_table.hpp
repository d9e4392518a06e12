#pragma once

#include <array>
#include <memory>
#include <unordered_map>

#include <weft/hca/queue_pair.hpp>

namespace weft {

/// An adapter's open queue pairs, by number.
class QueuePairTable {
 public:
  bool has(QueuePairNumber number) const { return pairs_.count(number) != 0; }
  /// Throws std::out_of_range if it is not open.
  QueuePair& at(QueuePairNumber number) const { return *pairs_.at(number); }

  /// Null if it is not open.
  QueuePair* find(QueuePairNumber number) {
    QueuePair* pair = recent(number).pair;
    return pair != nullptr && pair->number() == number ? pair : look_up(number);
  }

  void add(std::unique_ptr<QueuePair> pair) { pairs_[pair->number()] = std::move(pair); }

  /// It must be open.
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

  Recent& recent(QueuePairNumber number) { return recent_[number % recent_.size()]; }

  [[gnu::noinline]] QueuePair* look_up(QueuePairNumber number) {
    const auto entry = pairs_.find(number);
    if (entry == pairs_.end()) return nullptr;
    return (recent(number) = {entry->second.get(), entry->second->endpoint.get()}).pair;
  }

  std::array<Recent, 4> recent_{};  ///< a cache of the map, by the number's low bits
  std::unordered_map<QueuePairNumber, std::unique_ptr<QueuePair>> pairs_;
};

}  // namespace weft
