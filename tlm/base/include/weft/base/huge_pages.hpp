#pragma once

// A large fabric's state lies on more small pages than the processor can keep addresses for. All
// here is a hint to Linux, and changes nothing but speed.

#include <cstddef>
#include <cstdlib>

namespace weft {

/// Moves a large heap onto huge pages, if it has grown much since the last call. It does nothing
/// before Linux 6.1. The heap is the whole process's, so only a program's own commands may call it.
void gather_heap_on_huge_pages();

/// Before a large fabric is built: grows the heap by this much, on huge pages that some threads
/// clear side by side. To fault in small pages one by one takes longer than all the rest of the
/// building. Only a program's own commands may call it.
void reserve_heap(std::size_t bytes, int threads);

/// For std::free. Large blocks are not in the heap, and so ask for huge pages of their own.
void* allocate_on_huge_pages(std::size_t bytes, std::size_t alignment);

template <class Item>
struct HugePageAllocator {
  using value_type = Item;

  HugePageAllocator() = default;
  template <class Other>
  explicit HugePageAllocator(const HugePageAllocator<Other>& /*other*/) {}

  Item* allocate(std::size_t count) {
    return static_cast<Item*>(allocate_on_huge_pages(count * sizeof(Item), alignof(Item)));
  }
  void deallocate(Item* items, std::size_t /*count*/) { std::free(items); }

  bool operator==(const HugePageAllocator& /*other*/) const { return true; }
  bool operator!=(const HugePageAllocator& /*other*/) const { return false; }
};

}  // namespace weft
