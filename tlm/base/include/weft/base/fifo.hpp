#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <weft/base/prefetch.hpp>

namespace weft {

/// A first-in first-out queue on a ring buffer. Unlike std::deque, it takes no memory until it is
/// used, which matters because every queue pair has several queues. `push` invalidates references.
template <class Item>
class Fifo {
 public:
  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }

  /// Place 0 is the front of the queue.
  Item& operator[](std::size_t place) { return ring_[(first_ + place) & mask_]; }
  const Item& operator[](std::size_t place) const { return ring_[(first_ + place) & mask_]; }
  Item& front() { return ring_[first_]; }
  const Item& front() const { return ring_[first_]; }
  Item& back() { return (*this)[size_ - 1]; }

  Item& push(Item item) {
    if (size_ == capacity_) grow();
    return (*this)[size_++] = std::move(item);
  }

  Item pop() {
    Item item = std::move(front());
    first_ = (first_ + 1) & mask_;
    --size_;
    return item;
  }

  void drop_back() { --size_; }

  /// Prefetches the first item, and the place that the next `push` will fill.
  void prefetch_ends() const {
    if (ring_.empty()) return;
    prefetch_all(&front(), 1);
    prefetch_all(&(*this)[size_], 1);
  }

 private:
  [[gnu::noinline]] void grow() {
    std::vector<Item> larger(ring_.empty() ? 1 : 2 * ring_.size());
    for (std::size_t place = 0; place < size_; ++place) larger[place] = std::move((*this)[place]);
    ring_ = std::move(larger);
    capacity_ = static_cast<std::uint32_t>(ring_.size());
    mask_ = capacity_ - 1;
    first_ = 0;
  }

  std::vector<Item> ring_;  ///< its size is a power of two
  std::uint32_t capacity_ = 0;
  std::uint32_t mask_ = 0;
  std::uint32_t first_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace weft
