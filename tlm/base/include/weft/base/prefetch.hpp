#pragma once

#include <cstddef>
#include <vector>

namespace weft {

constexpr std::size_t kCacheLineBytes = 64;

/// Prefetches the first cache lines of an object. It is a hint, and has no other effect.
template <std::size_t Lines = 1>
inline void prefetch(const void* object) {
  for (std::size_t line = 0; line < Lines; ++line) {
    __builtin_prefetch(static_cast<const char*>(object) + line * kCacheLineBytes);
  }
  // Keeps GCC from dropping a function that does nothing but prefetch.
  asm volatile("");
}

/// Prefetches a range of memory, which must not be empty.
inline void prefetch_bytes(const void* first, std::size_t bytes) {
  const auto* start = static_cast<const char*>(first);
  for (std::size_t at = 0; at < bytes; at += kCacheLineBytes) prefetch(start + at);
  prefetch(start + bytes - 1);  // the range may start anywhere in a cache line
}

/// Prefetches an array.
template <class Item>
inline void prefetch_all(const Item* first, std::size_t count) {
  if (count > 0) prefetch_bytes(first, count * sizeof(Item));
}

/// Prefetches a vector's items.
template <class Item>
inline void prefetch_all(const std::vector<Item>& items) {
  prefetch_all(items.data(), items.size());
}

/// A visitor for functions that list the memory they will use. It prefetches each range at once.
struct FetchNow {
  void operator()(const void* first, std::size_t bytes) const {
    if (bytes > 0) prefetch_bytes(first, bytes);
  }
};

/// Prefetches an object's members, from `first` to the end of `last`.
template <class First, class Last>
inline void prefetch_members(const First& first, const Last& last) {
  const auto* start = reinterpret_cast<const char*>(&first);
  prefetch_all(start, reinterpret_cast<const char*>(&last + 1) - start);
}

/// Knows which of a block's state to prefetch, and is a friend of that block. Each specialisation
/// is defined in a private file, so that tuning stays out of the block's own code.
template <class Block>
struct Prefetcher;

}  // namespace weft
