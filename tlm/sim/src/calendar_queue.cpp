#include <algorithm>
#include <numeric>

#include <weft/base/prefetch.hpp>
#include <weft/sim/calendar_queue.hpp>

namespace weft {

Picoseconds CalendarQueue::next_time() const {
  if (const Event* event = earliest_taken()) return event->time();
  Picoseconds time = far_.empty() ? kNever : far_.top().time();
  if (const std::int64_t slice = next_ring_slice(); slice != kUnlimited) {
    for (const Event& event : ring_[ring_index(slice)]) time = std::min(time, event.time());
  }
  return time;
}

std::size_t CalendarQueue::size() const {
  std::size_t count = taken_.size() - position_ + late_.size() + far_.size();
  for (std::size_t word = 0; word < occupied_.size(); ++word) {
    for (std::uint64_t rest = occupied_[word]; rest != 0; rest &= rest - 1)
      count += ring_[word * kWordBits + __builtin_ctzll(rest)].size();
  }
  return count;
}

void CalendarQueue::open_slice(std::size_t index) {
  occupied_[index / kWordBits] |= std::uint64_t{1} << index % kWordBits;
  if (spare_.empty()) return;
  ring_[index].swap(spare_.back());
  spare_.pop_back();
}

std::int64_t CalendarQueue::next_ring_slice() const {
  for (std::int64_t slice = current_slice_ + 1; slice < current_slice_ + kSlices;) {
    const std::size_t index = ring_index(slice);
    const std::uint64_t ahead = occupied_[index / kWordBits] >> index % kWordBits;
    if (ahead != 0) return slice + __builtin_ctzll(ahead);
    slice += static_cast<std::int64_t>(kWordBits - index % kWordBits);
  }
  return kUnlimited;
}

/// Takes the next slice that has events, unless it begins after `limit`.
bool CalendarQueue::take_slice(Picoseconds limit) {
  const std::int64_t far_slice = far_.empty() ? kUnlimited : far_.top().time() >> kSliceBits;
  const std::int64_t slice = std::min(next_ring_slice(), far_slice);
  if (slice > limit >> kSliceBits) return false;

  current_slice_ = slice;
  if (position_ == taken_.size() || position_ > 16 * kMinSortedEvents) {
    taken_.erase(taken_.begin(), taken_.begin() + static_cast<std::ptrdiff_t>(position_));
    position_ = 0;
  }
  for (; !far_.empty() && far_.top().time() >> kSliceBits == slice; far_.pop())
    add_to_ring(slice, far_.top());
  const std::size_t index = ring_index(slice);
  occupied_[index / kWordBits] &= ~(std::uint64_t{1} << index % kWordBits);
  sort_onto_taken(ring_[index]);
  ring_[index].clear();
  spare_.push_back(std::move(ring_[index]));
  prefetch<8>(ring_[ring_index(slice + 1)].data());
  return true;
}

/// A bucket sort by time. There are about as many buckets as events, so few comparisons are left.
void CalendarQueue::sort_onto_taken(const std::vector<Event>& events) {
  constexpr std::size_t kMinForBucketSort = 6;
  const auto sorted = static_cast<std::ptrdiff_t>(taken_.size());
  taken_.insert(taken_.end(), events.begin(), events.end());
  const auto first = taken_.begin() + sorted;
  if (events.size() < kMinForBucketSort) return std::sort(first, taken_.end());

  const int bits = std::min(kSliceBits, 64 - __builtin_clzll(events.size()));
  const auto bucket_of = [bits](const Event& event) {
    return (count_of(event.time()) & ((1 << kSliceBits) - 1)) >> (kSliceBits - bits);
  };
  bucket_starts_.assign((std::size_t{1} << bits) + 1, 0);
  for (const Event& event : events) ++bucket_starts_[bucket_of(event)];
  std::partial_sum(bucket_starts_.begin(), bucket_starts_.end(), bucket_starts_.begin());
  for (auto event = events.rbegin(); event != events.rend(); ++event)
    first[--bucket_starts_[bucket_of(*event)]] = *event;
  for (auto event = first + 1; event < taken_.end(); ++event) {
    if (!(*event < event[-1])) continue;
    const auto start = bucket_starts_.begin() + bucket_of(*event);
    std::sort(first + start[0], first + start[1]);
    event = first + start[1] - 1;
  }
}

void CalendarQueue::take_slices_ahead(Picoseconds now) {
  while (taken_.size() - position_ < kMinSortedEvents) {
    if (take_slice(now + kSortAheadPs)) continue;
    next_sort_ahead_ps_ = now + kSortAheadPs / 4;
    return;
  }
}

}  // namespace weft
