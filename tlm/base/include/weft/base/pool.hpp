#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <weft/base/huge_pages.hpp>
#include <weft/base/prefetch.hpp>

namespace weft {

/// The index of an item in a Pool.
using Slot = std::uint32_t;
constexpr Slot kNoSlot = ~Slot{0};

/// Stores items by slot number. It reuses the slot that was freed last, which is the most likely to
/// be in cache. An item must have a `Slot next` member, for the pool's free list. `add` invalidates
/// references, but never slots.
template <class Item>
class Pool {
 public:
  Slot add(Item&& item) {
    const Slot slot = add();
    items_[slot] = std::move(item);
    return slot;
  }

  /// Allocates a slot. Its item keeps its old contents, and the caller fills it in.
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

  /// For prefetching: the items are contiguous, up to the highest slot that has been used.
  const Item* data() const { return items_.data(); }
  Slot slot_count() const { return end_; }
  /// Accepts any number, even one that is not a slot, so the caller needs no test.
  void prefetch_slot(Slot slot) const { prefetch_all(items_.data() + (slot < end_ ? slot : 0), 1); }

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

/// A queue of a pool's items, linked through their `Slot next` and `Slot previous` members. The
/// queue itself takes 8 bytes, whatever its length.
class SlotQueue {
 public:
  bool empty() const { return head_ == kNoSlot; }
  Slot front() const { return head_; }
  Slot back() const { return empty() ? kNoSlot : tail_; }

  template <class Item>
  void push(Pool<Item>& pool, Slot slot) {
    pool[slot].next = kNoSlot;
    pool[slot].previous = tail_;
    (empty() ? head_ : pool[tail_].next) = slot;
    tail_ = slot;
  }

  template <class Item>
  Slot pop(const Pool<Item>& pool) {
    return std::exchange(head_, pool[head_].next);
  }

  template <class Item>
  Slot pop_back(Pool<Item>& pool) {
    if (head_ == tail_) return pop(pool);
    const Slot slot = std::exchange(tail_, pool[tail_].previous);
    pool[tail_].next = kNoSlot;
    return slot;
  }

  /// The slot must be in the queue.
  template <class Item>
  void erase(Pool<Item>& pool, Slot slot) {
    const Slot next = pool[slot].next;
    const Slot previous = pool[slot].previous;
    (slot == head_ ? head_ : pool[previous].next) = next;
    (slot == tail_ ? tail_ : pool[next].previous) = previous;
  }

 private:
  Slot head_ = kNoSlot;
  Slot tail_ = kNoSlot;
};

}  // namespace weft
