#pragma once

#include <cstddef>

namespace weft {

constexpr std::size_t kCacheLineBytes = 64;

/// Asks for the first cache lines of an object. It is a hint, and has no other effect.
template <std::size_t Lines = 1>
inline void prefetch(const void* object) {
  for (std::size_t line = 0; line < Lines; ++line) {
    __builtin_prefetch(static_cast<const char*>(object) + line * kCacheLineBytes);
  }
  // Keeps GCC from dropping a function that does nothing but prefetch.
  asm volatile("");
}

}  // namespace weft
