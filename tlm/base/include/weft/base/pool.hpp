#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <weft/base/huge_pages.hpp>
#include <weft/base/prefetch.hpp>

namespace weft {

using Slot = std::uint32_t;
constexpr Slot kNoSlot = ~Slot{0};

/// Holds items by slot number and reuses the slot freed last, which is the likeliest to be in
/// cache. An item has a `Slot next` member, for the pool's free list and for a SlotQueue.
/// `add` invalidates references, but never slots.
template <class Item>
class Pool {
 public:
  Slot add(Item&& item) {
    const Slot slot = add();
    items_[slot] = std::move(item);
    return slot;
  }

  /// The item is left as it was, for the caller to fill in.
  Slot add() {
    ++size_;
    if (free_ == kNoSlot) return grow();
    return std::exchange(free_, items_[free_].next);
  }

  void remove(Slot slot) {
    --size_;
    items_[slot].next = free_;
    free_ = slot;
  }

  Item& operator[](Slot slot) { return items_[slot]; }
  const Item& operator[](Slot slot) const { return items_[slot]; }
  std::int64_t size() const { return size_; }

  /// Any number will do, so the caller needs no test.
  void prefetch_slot(Slot slot) const { prefetch(items_.data() + (slot < end_ ? slot : 0)); }

 private:
  [[gnu::noinline]] Slot grow() {
    items_.emplace_back();
    return end_++;
  }

  std::vector<Item, HugePageAllocator<Item>> items_;
  Slot end_ = 0;
  Slot free_ = kNoSlot;
  std::uint32_t size_ = 0;
};

/// A first-in first-out queue threaded through the items of a pool; 8 bytes when empty or full.
class SlotQueue {
 public:
  bool empty() const { return head_ == kNoSlot; }
  Slot front() const { return head_; }

  template <class Item>
  void push(Pool<Item>& pool, Slot slot) {
    pool[slot].next = kNoSlot;
    (empty() ? head_ : pool[tail_].next) = slot;
    tail_ = slot;
  }

  template <class Item>
  Slot pop(const Pool<Item>& pool) {
    const Slot slot = head_;
    head_ = pool[slot].next;
    return slot;
  }

 private:
  Slot head_ = kNoSlot;
  Slot tail_ = kNoSlot;
};

}  // namespace weft
