#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <weft/base/prefetch.hpp>
#include <weft/sim/event.hpp>

namespace weft {

/// The cache lines that an actor uses when it is busy. It is only a hint for prefetching, so it may
/// be out of date.
class Footprint {
 public:
  void add(const void* first, std::size_t bytes);
  /// Sorts the cache lines by address, and removes duplicates.
  void compact();
  void clear() { lines_.clear(); }

  const std::vector<const char*>& lines() const { return lines_; }

 private:
  std::vector<const char*> lines_;
};

/// The array that the arguments of an actor's events index, such as the packets in a pool.
struct ItemArray {
  const void* first = nullptr;
  std::uint32_t count = 0;
  std::uint32_t bytes_each = 0;
};

/// Prefetches the memory of the next actor's turn, a little at each instant of the current turn.
/// Prefetching it all at once would fill the processor's queue of cache misses, and stall it.
class PacedPrefetch {
 public:
  static constexpr std::size_t kLinesPerStep = 8;

  /// The footprint may be null.
  void start(const Footprint* footprint, EventSpan events, const ItemArray& items) {
    line_ = footprint != nullptr ? footprint->lines().data() : nullptr;
    lines_end_ = footprint != nullptr ? line_ + footprint->lines().size() : nullptr;
    event_ = events.begin();
    events_end_ = items.count > 0 ? events.end() : event_;
    items_ = items;
  }

  void step() {
    if (line_ != lines_end_) {
      for (std::size_t i = 0; i < kLinesPerStep; ++i) prefetch(line_[i]);
      line_ += kLinesPerStep;
    }
    if (event_ == events_end_) return;
    // Some events' arguments are not indices of items, but prefetching a wrong address does no
    // harm.
    const std::size_t item = std::min(event_++->argument(), items_.count - 1);
    const char* bytes = static_cast<const char*>(items_.first) + item * items_.bytes_each;
    prefetch(bytes);
    prefetch(bytes + items_.bytes_each - 1);
  }

  void finish() {
    while (line_ != lines_end_ || event_ != events_end_) step();
  }

 private:
  const char* const* line_ = nullptr;
  const char* const* lines_end_ = nullptr;
  const Event* event_ = nullptr;
  const Event* events_end_ = nullptr;
  ItemArray items_;
};

}  // namespace weft
