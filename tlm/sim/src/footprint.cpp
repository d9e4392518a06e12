#include <algorithm>

#include <weft/sim/footprint.hpp>

namespace weft {

void Footprint::add(const void* first, std::size_t bytes) {
  if (first == nullptr || bytes == 0) return;
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(first) % kCacheLineBytes;
  for (std::size_t at = 0; at < offset + bytes; at += kCacheLineBytes)
    lines_.push_back(static_cast<const char*>(first) - offset + at);
}

/// The last line is repeated to fill a whole number of PacedPrefetch's steps.
void Footprint::compact() {
  std::sort(lines_.begin(), lines_.end(), std::less<>());
  lines_.erase(std::unique(lines_.begin(), lines_.end()), lines_.end());
  while (lines_.size() % PacedPrefetch::kLinesPerStep != 0) lines_.push_back(lines_.back());
  lines_.shrink_to_fit();
}

}  // namespace weft
