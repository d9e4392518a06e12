#include <algorithm>

#include <weft/base/prefetch.hpp>
#include <weft/link/event_queue.hpp>

namespace weft {

Picoseconds EventQueue::next_time() const {
  if (const Event* event = earliest_taken()) return event->time();
  Picoseconds time = far_.empty() ? kNever : far_.top().time();
  if (const std::int64_t slice = next_ring_slice(); slice != kNever) {
    for (const Event& event : ring_[ring_index(slice)]) time = std::min(time, event.time());
  }
  return time;
}

void EventQueue::open_slice(std::size_t index) {
  occupied_[index / kWordBits] |= std::uint64_t{1} << index % kWordBits;
  if (spare_.empty()) return;
  ring_[index].swap(spare_.back());
  spare_.pop_back();
}

std::int64_t EventQueue::next_ring_slice() const {
  for (std::int64_t slice = current_slice_ + 1; slice < current_slice_ + kSlices;) {
    const std::size_t index = ring_index(slice);
    const std::uint64_t ahead = occupied_[index / kWordBits] >> index % kWordBits;
    if (ahead != 0) return slice + __builtin_ctzll(ahead);
    slice += static_cast<std::int64_t>(kWordBits - index % kWordBits);
  }
  return kNever;
}

/// Takes the next slice that has events, unless it begins after `limit`.
bool EventQueue::take_slice(Picoseconds limit) {
  const std::int64_t far_slice = far_.empty() ? kNever : far_.top().time() >> kSliceBits;
  const std::int64_t slice = std::min(next_ring_slice(), far_slice);
  if (slice > limit >> kSliceBits) return false;

  current_slice_ = slice;
  if (position_ == taken_.size() || position_ > 16 * kEventsInSight) {
    taken_.erase(taken_.begin(), taken_.begin() + static_cast<std::ptrdiff_t>(position_));
    position_ = 0;
  }
  const auto sorted = static_cast<std::ptrdiff_t>(taken_.size());
  const std::size_t index = ring_index(slice);
  if (std::vector<Event>& events = ring_[index]; !events.empty()) {
    occupied_[index / kWordBits] &= ~(std::uint64_t{1} << index % kWordBits);
    taken_.insert(taken_.end(), events.begin(), events.end());
    events.clear();
    spare_.push_back(std::move(events));
  }
  for (; !far_.empty() && far_.top().time() >> kSliceBits == slice; far_.pop()) {
    taken_.push_back(far_.top());
  }
  if (taken_.size() - sorted > 1) std::sort(taken_.begin() + sorted, taken_.end());
  prefetch<2>(ring_[ring_index(slice + 2)].data());
  return true;
}

void EventQueue::extend_sight(Picoseconds now) {
  while (taken_.size() - position_ < kEventsInSight) {
    if (take_slice(now + kSightPs)) continue;
    next_look_ps_ = now + kSightPs / 4;
    return;
  }
}

}  // namespace weft
