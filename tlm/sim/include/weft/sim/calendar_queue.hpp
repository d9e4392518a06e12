#pragma once

#include <array>
#include <cstdint>
#include <queue>
#include <vector>

#include <weft/sim/event.hpp>

namespace weft {

/// A priority queue of events, built as a calendar queue. Events in the near future are added,
/// unsorted, to a ring of short time slices. When time reaches a slice, the slice is taken off the
/// ring and sorted. Events beyond the ring wait in a heap.
class CalendarQueue {
 public:
  /// The event must not be earlier than the last event that was popped.
  void push(Event event) {
    const std::int64_t slice = event.time() >> kSliceBits;
    if (slice <= current_slice_) {
      late_.push(event);
    } else if (slice - current_slice_ < kSlices) {
      add_to_ring(slice, event);
    } else {
      far_.push(event);
    }
  }

  /// The time of the earliest event, or kNever.
  Picoseconds next_time() const;

  std::size_t size() const;

  /// The earliest event, or null unless it is before `limit`. The pointer is valid until the queue
  /// next changes.
  const Event* peek(Picoseconds limit) {
    const Event* event = earliest_taken();
    if (event == nullptr && take_slice(limit)) event = earliest_taken();
    return event != nullptr && event->time() < limit ? event : nullptr;
  }

  /// The earliest event in the slices that have already been taken, or null. Those slices hold all
  /// the events of the current instant.
  const Event* earliest_taken() const {
    const Event* sorted = position_ < taken_.size() ? &taken_[position_] : nullptr;
    return late_.empty() || (sorted != nullptr && *sorted < late_.top()) ? sorted : &late_.top();
  }

  /// Removes the earliest event, given the pointer that `peek` or `earliest_taken` returned.
  void pop(const Event* event) {
    // The bound is tested first, because with some allocators the heap's storage may begin exactly
    // where the sorted events end.
    if (position_ < taken_.size() && event == &taken_[position_]) {
      ++position_;
    } else {
      late_.pop();
    }
  }

  /// An event about `places` places after the earliest, or null if not that many are sorted yet.
  const Event* upcoming(std::size_t places) const {
    return position_ + places < taken_.size() ? &taken_[position_ + places] : nullptr;
  }

  /// Takes and sorts the next slices early if few sorted events are left, so that `upcoming` has
  /// events to return.
  void sort_ahead(Picoseconds now) {
    if (taken_.size() - position_ < kMinSortedEvents && next_sort_ahead_ps_ <= now)
      take_slices_ahead(now);
  }

 private:
  static constexpr int kSliceBits = 13;
  static constexpr std::int64_t kSlices = 2048;
  static constexpr std::size_t kWordBits = 64;
  static constexpr std::size_t kMinSortedEvents = 8;
  /// How far `sort_ahead` looks. New events for a slice that is already taken go through the slower
  /// heap, so looking further would cost more than it saves.
  static constexpr Picoseconds kSortAheadPs = Picoseconds{1} << kSliceBits;

  using Heap = std::priority_queue<Event, std::vector<Event>, std::greater<>>;

  static std::size_t ring_index(std::int64_t slice) {
    return static_cast<std::size_t>(slice & (kSlices - 1));
  }

  void add_to_ring(std::int64_t slice, Event event) {
    const std::size_t index = ring_index(slice);
    if (ring_[index].empty()) open_slice(index);
    append(ring_[index], event);
  }

  void open_slice(std::size_t index);
  std::int64_t next_ring_slice() const;
  bool take_slice(Picoseconds limit);
  void sort_onto_taken(const std::vector<Event>& events);
  void take_slices_ahead(Picoseconds now);

  std::int64_t current_slice_ = 0;  ///< the last slice that was taken off the ring
  std::vector<Event> taken_;        ///< sorted
  std::size_t position_ = 0;
  Picoseconds next_sort_ahead_ps_ = 0;
  Heap late_;  ///< events that were pushed after their slice was taken
  std::vector<std::vector<Event>> ring_ = std::vector<std::vector<Event>>(kSlices);
  std::array<std::uint64_t, kSlices / kWordBits> occupied_{};
  /// The storage of emptied slices, which is reused while it is still in cache.
  std::vector<std::vector<Event>> spare_;
  std::vector<std::uint32_t> bucket_starts_;
  Heap far_;
};

}  // namespace weft
