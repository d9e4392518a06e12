#pragma once

#include <memory>
#include <optional>

#include <weft/base/fifo.hpp>
#include <weft/transport/path_selector.hpp>

namespace weft {

/// Holds a connection's PathSelector, and remembers the entropy of each packet that is not yet
/// done.
class PathTracker {
 public:
  PathTracker(std::unique_ptr<PathSelector> selector, std::int64_t first_index)
      : selector_(std::move(selector)), first_index_(first_index) {}

  PathSelector& selector() const { return *selector_; }

  void note_sent(std::int64_t index, std::uint16_t entropy) {
    while (end_index() <= index) entropies_.push(entropy);
    if (index >= first_index_) entropies_[static_cast<std::size_t>(index - first_index_)] = entropy;
  }

  /// Unset for a packet that is done.
  std::optional<std::uint16_t> entropy_of(std::int64_t index) const {
    if (index < first_index_ || index >= end_index()) return std::nullopt;
    return entropies_[static_cast<std::size_t>(index - first_index_)];
  }

  void forget_before(std::int64_t index) {
    for (; first_index_ < index; ++first_index_) {
      if (!entropies_.empty()) entropies_.pop();
    }
  }

 private:
  std::int64_t end_index() const {
    return first_index_ + static_cast<std::int64_t>(entropies_.size());
  }

  std::unique_ptr<PathSelector> selector_;
  std::int64_t first_index_;
  Fifo<std::uint16_t> entropies_;
};

}  // namespace weft
