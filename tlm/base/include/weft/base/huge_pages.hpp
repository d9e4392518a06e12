#pragma once

// A large fabric's state covers more small pages than the processor's TLB can map. These functions
// ask Linux for huge pages instead. They are only hints, and change nothing but speed.

#include <cstddef>
#include <cstdlib>

namespace weft {

/// Moves a large heap onto huge pages, if the heap has grown much since the last call. It does
/// nothing before Linux 6.1. The heap belongs to the whole process, so only a program's own
/// commands may call this, and library code may not.
void gather_heap_on_huge_pages();

/// Grows the heap by `bytes` on huge pages, which `threads` threads clear in parallel. Call it
/// before a large fabric is built: page faults on small pages would take longer than all the rest
/// of the construction. Only a program's own commands may call it.
void reserve_heap(std::size_t bytes, int threads);

/// Allocates a block that must be freed with std::free. A large block is mapped outside the heap,
/// so it asks for huge pages of its own.
void* allocate_on_huge_pages(std::size_t bytes, std::size_t alignment);

/// A standard allocator that uses `allocate_on_huge_pages`.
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
