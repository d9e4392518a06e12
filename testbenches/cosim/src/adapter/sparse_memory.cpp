#include "sparse_memory.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/format.h>

namespace weft {
namespace {

constexpr std::uint64_t kHexBytesPerLine = 32;

}  // namespace

void SparseMemory::read(const Segment& from, std::uint8_t* data) {
  for (std::uint64_t done = 0, count = 0; done < static_cast<std::uint64_t>(from.bytes);
       done += count) {
    const std::uint64_t at = (from.address + done) % kPageBytes;
    count = std::min(kPageBytes - at, static_cast<std::uint64_t>(from.bytes) - done);
    if (const auto page = pages_.find((from.address + done) / kPageBytes); page != pages_.end()) {
      std::copy_n(&page->second.bytes[at], count, data + done);
    } else {
      std::fill_n(data + done, count, 0);
    }
  }
}

void SparseMemory::write(const Segment& to, const std::uint8_t* data) {
  landed_bytes_ += to.bytes;
  for (std::uint64_t done = 0, count = 0; done < static_cast<std::uint64_t>(to.bytes);
       done += count) {
    const std::uint64_t number = (to.address + done) / kPageBytes;
    const std::uint64_t at = (to.address + done) % kPageBytes;
    count = std::min(kPageBytes - at, static_cast<std::uint64_t>(to.bytes) - done);
    if (pages_.size() == kMaxPages && pages_.count(number) == 0) {
      has_overflowed_ = true;
      continue;
    }
    Page& page = pages_[number];
    std::copy_n(data + done, count, &page.bytes[at]);
    page.written |= ~std::bitset<kPageBytes>() >> (kPageBytes - count) << at;
  }
}

std::string SparseMemory::as_hex() const {
  std::string text;
  std::optional<std::uint64_t> next_address;
  for (const auto& [number, page] : pages_) {
    for (std::uint64_t at = 0; at < kPageBytes; ++at) {
      if (!page.written[at]) continue;
      const std::uint64_t address = number * kPageBytes + at;
      if (address != next_address) {
        fmt::format_to(std::back_inserter(text), "{}@{:x}\n", text.empty() ? "" : "\n", address);
      } else {
        text += address % kHexBytesPerLine == 0 ? '\n' : ' ';
      }
      fmt::format_to(std::back_inserter(text), "{:02x}", page.bytes[at]);
      next_address = address + 1;
    }
  }
  return text + "\n";
}

}  // namespace weft
