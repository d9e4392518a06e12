#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include <weft/sim/event.hpp>

namespace weft {

/// Orders one actor's events within a short window of time. The window is cut into so many buckets
/// that most events have one to themselves, and are never compared with another.
class WindowQueue {
 public:
  WindowQueue() { first_.fill(kNone); }

  /// The queue must be empty. It then takes events from `start_ps` to just before `end_ps`.
  void open(Picoseconds start_ps, Picoseconds end_ps) {
    start_ps_ = start_ps;
    for (bucket_bits_ = 0; (end_ps - start_ps - 1) >> bucket_bits_ >= Picoseconds{kBuckets};)
      ++bucket_bits_;
  }

  bool empty() const { return occupied_words_ == 0; }

  void push(Event event) {
    const auto bucket = static_cast<std::size_t>((event.time() - start_ps_) >> bucket_bits_);
    if (used_ == capacity_) grow();
    entries_[used_].event = event;
    entries_[used_].next = first_[bucket];
    first_[bucket] = used_++;
    occupied_[bucket / kWordBits] |= std::uint64_t{1} << bucket % kWordBits;
    occupied_words_ |= std::uint64_t{1} << bucket / kWordBits;
  }

  /// Replaces `events` with those of the earliest instant, in order. There must be one.
  void pop_instant(std::vector<Event>& events) {
    const std::size_t word = __builtin_ctzll(occupied_words_);
    std::uint32_t& first = first_[word * kWordBits + __builtin_ctzll(occupied_[word])];
    if (entries_[first].next == kNone) {
      events.clear();
      events.push_back(entries_[first].event);
      first = kNone;
    } else {
      pop_earliest(first, events);
      if (first != kNone) return;
    }
    occupied_[word] &= occupied_[word] - 1;
    occupied_words_ ^= static_cast<std::uint64_t>(occupied_[word] == 0) << word;
    if (empty()) used_ = 0;
  }

 private:
  static constexpr std::size_t kWordBits = 64;
  static constexpr std::size_t kBuckets = 2048;
  static constexpr std::uint32_t kNone = ~0U;

  struct Entry {
    Event event;
    std::uint32_t next = kNone;  ///< in the same bucket
  };

  [[gnu::noinline]] void grow() { entries_.resize(capacity_ = 2 * capacity_ + 64); }

  [[gnu::noinline]] void pop_earliest(std::uint32_t& first, std::vector<Event>& events) {
    Picoseconds time = kNever;
    for (std::uint32_t at = first; at != kNone; at = entries_[at].next)
      time = std::min(time, entries_[at].event.time());
    events.clear();
    for (std::uint32_t* link = &first; *link != kNone;) {
      Entry& entry = entries_[*link];
      if (entry.event.time() == time) {
        events.push_back(entry.event);
        *link = entry.next;
      } else {
        link = &entry.next;
      }
    }
    if (events.size() > 1) std::sort(events.begin(), events.end());
  }

  Picoseconds start_ps_ = 0;
  int bucket_bits_ = 0;
  std::uint32_t used_ = 0;
  std::uint32_t capacity_ = 0;
  std::vector<Entry> entries_;
  std::uint64_t occupied_words_ = 0;
  std::array<std::uint64_t, kBuckets / kWordBits> occupied_{};
  std::array<std::uint32_t, kBuckets> first_;
};

}  // namespace weft
