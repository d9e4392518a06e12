#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <malloc.h>
#include <new>
#include <sys/mman.h>
#include <unistd.h>

#include <weft/base/huge_pages.hpp>
#include <weft/base/thread_pool.hpp>

namespace weft {
namespace {

constexpr std::ptrdiff_t kHugePageBytes = 2 << 20;
constexpr std::ptrdiff_t kMinHeapBytes = 8 * kHugePageBytes;
constexpr int kCollapse = 25;  // MADV_COLLAPSE, which older C libraries do not name

char* heap_end() { return static_cast<char*>(sbrk(0)); }

char* next_huge_page(char* address) {
  return address + (-reinterpret_cast<std::uintptr_t>(address) & (kHugePageBytes - 1));
}

char* const kHeapStart = next_huge_page(heap_end());

}  // namespace

void gather_heap_on_huge_pages() {
  static std::ptrdiff_t gathered_bytes = 0;
  const std::ptrdiff_t bytes = (heap_end() - kHeapStart) / kHugePageBytes * kHugePageBytes;
  if (bytes < kMinHeapBytes || bytes <= gathered_bytes + gathered_bytes / 16) return;
  madvise(kHeapStart, static_cast<std::size_t>(bytes), kCollapse);
  gathered_bytes = bytes;
}

/// Allocates one block from the heap and frees it again. Trimming is turned off, so the heap keeps
/// the space.
void reserve_heap(std::size_t bytes, int threads) {
  constexpr int kMaxMappings = 65'536;  // the C library's default
  if (bytes < kMinHeapBytes) return;
  mallopt(M_TRIM_THRESHOLD, -1);
  mallopt(M_MMAP_MAX, 0);
  auto* block = static_cast<char*>(std::malloc(bytes));
  mallopt(M_MMAP_MAX, kMaxMappings);
  if (block == nullptr) return;
  char* first = next_huge_page(block);
  const auto pages = static_cast<std::size_t>((block + bytes - first) / kHugePageBytes);
  madvise(first, pages * kHugePageBytes, MADV_HUGEPAGE);
  ThreadPool(threads).run(pages, [first](std::size_t page) {
    *static_cast<volatile char*>(first + page * kHugePageBytes) = 0;
  });
  std::free(block);
}

void* allocate_on_huge_pages(std::size_t bytes, std::size_t alignment) {
  const bool is_large = bytes >= kHugePageBytes / 2;
  if (is_large) alignment = kHugePageBytes;
  bytes = (bytes + alignment - 1) / alignment * alignment;
  void* block = std::aligned_alloc(alignment, bytes);
  if (block == nullptr) throw std::bad_alloc();
  if (is_large) madvise(block, bytes, MADV_HUGEPAGE);
  return block;
}

}  // namespace weft
