#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <unordered_map>
#include <utility>

namespace weft {

/// Identifies a queue pair's context in the cache. It is usually the queue pair's number.
using ContextId = std::uint64_t;

/// An adapter's least-recently-used cache of queue-pair contexts.
class ContextCache {
 public:
  explicit ContextCache(std::int64_t entries) : entries_(static_cast<std::size_t>(entries)) {}

  /// Looks up a context, and returns true on a hit. The context becomes the most recently used,
  /// even after a miss.
  bool touch(ContextId context) {
    if (context == newest_[1]) {
      std::swap(newest_[0], newest_[1]);
      is_pair_swapped_ = !is_pair_swapped_;
    }
    return context == newest_[0] || touch_in_list(context);
  }
  void evict(ContextId context);

 private:
  static constexpr ContextId kNoContext = ~ContextId{0};

  [[gnu::noinline]] bool touch_in_list(ContextId context);
  void apply_swap();
  void copy_newest();

  /// A copy of the first two entries of the list. An adapter mostly alternates between one sending
  /// and one receiving queue pair. A swap of those two is applied to the list only when the list is
  /// next needed.
  std::array<ContextId, 2> newest_{kNoContext, kNoContext};
  bool is_pair_swapped_ = false;
  std::size_t entries_;
  std::list<ContextId> newest_first_;
  std::unordered_map<ContextId, std::list<ContextId>::iterator> places_;
};

}  // namespace weft
