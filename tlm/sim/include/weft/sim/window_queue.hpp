#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include <weft/sim/event.hpp>

namespace weft {

/// A priority queue for one actor's events within a short window of time. The window is divided
/// into so many buckets that most events are alone in their bucket, and are never compared with
/// another event.
class WindowQueue {
 public:
  WindowQueue() { first_.fill(kNone); }

  /// Sets the window, from `start_ps` up to but not including `end_ps`. The queue must be empty.
  void open(Picoseconds start_ps, Picoseconds end_ps) {
    start_ps_ = start_ps;
    for (bucket_bits_ = 0; ((end_ps - start_ps - 1) >> bucket_bits_) >= Picoseconds{kBuckets};)
      ++bucket_bits_;
  }

  bool empty() const { return occupied_words_ == 0; }

  /// Resets the queue's storage and adds these events. The queue must be empty.
  void fill(EventSpan events) {
    used_ = 0;
    for (const Event& event : events) push(event);
  }

  void push(Event event) {
    const auto bucket = static_cast<std::size_t>((event.time() - start_ps_) >> bucket_bits_);
    if (used_ == capacity_) grow();
    const std::uint32_t place = used_++;
    entries_[place].event = event;  // assigned separately, for the reason given at `append`
    entries_[place].next = std::exchange(first_[bucket], place);
    occupied_[bucket / kWordBits] |= std::uint64_t{1} << bucket % kWordBits;
    occupied_words_ |= std::uint64_t{1} << bucket / kWordBits;
  }

  /// Removes and returns the events of the earliest instant, in order. The queue must not be empty.
  /// The span is valid until the next call.
  EventSpan pop_instant() {
    const std::size_t word = __builtin_ctzll(occupied_words_);
    const std::uint64_t buckets = occupied_[word];
    std::uint32_t& first = first_[word * kWordBits + __builtin_ctzll(buckets)];
    EventSpan events(&lone_, &lone_ + 1);
    if (const Entry& entry = entries_[first]; entry.next == kNone) {
      lone_ = entry.event;
      first = kNone;
    } else {
      pop_earliest(first);
      events = EventSpan(several_);
      if (first != kNone) return events;
    }
    occupied_[word] = buckets & (buckets - 1);
    occupied_words_ &= occupied_words_ - (occupied_[word] == 0 ? 1 : 0);
    return events;
  }

 private:
  static constexpr std::size_t kWordBits = 64;
  static constexpr std::size_t kBuckets = 2048;
  static constexpr std::uint32_t kNone = ~0U;

  struct Entry {
    Event event;
    std::uint32_t next = kNone;  ///< the next entry in the same bucket
  };

  [[gnu::noinline]] void grow() { entries_.resize(capacity_ = 2 * capacity_ + 64); }

  [[gnu::noinline]] void pop_earliest(std::uint32_t& first) {
    std::vector<Event>& events = several_;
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
  Event lone_;
  std::vector<Event> several_;
  std::uint64_t occupied_words_ = 0;
  std::array<std::uint64_t, kBuckets / kWordBits> occupied_{};
  std::array<std::uint32_t, kBuckets> first_;
};

}  // namespace weft
