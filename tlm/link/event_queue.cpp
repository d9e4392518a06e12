#include <algorithm>

#include <weft/link/event_queue.hpp>

namespace weft {

Picoseconds EventQueue::next_time() const {
  if (const Event* event = earliest_in_slice()) return event->time();
  Picoseconds time = far_.empty() ? kNever : far_.top().time();
  if (const std::int64_t slice = next_ring_slice(); slice != kNever) {
    for (const Event& event : ring_[ring_index(slice)]) time = std::min(time, event.time());
  }
  return time;
}

bool EventQueue::pop_batch(Picoseconds limit, std::vector<Event>& batch) {
  const Event* event = earliest_in_slice();
  if (event == nullptr && enter_next_slice(limit)) event = earliest_in_slice();
  if (event == nullptr || event->time() >= limit) return false;

  const Event first = *event;
  batch.clear();
  while (event != nullptr && event->time() == first.time() && event->client() == first.client()) {
    batch.push_back(*event);
    if (event == current_.data() + position_) {
      ++position_;
    } else {
      late_.pop();
    }
    event = earliest_in_slice();
  }
  return true;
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

/// Stays behind `limit`, because events may still be pushed for any time from there on.
bool EventQueue::enter_next_slice(Picoseconds limit) {
  const std::int64_t far_slice = far_.empty() ? kNever : far_.top().time() >> kSliceBits;
  const std::int64_t slice = std::min(next_ring_slice(), far_slice);
  if (slice > limit >> kSliceBits) return false;

  current_slice_ = slice;
  current_.clear();
  position_ = 0;
  const std::size_t index = ring_index(slice);
  if (!ring_[index].empty()) {
    occupied_[index / kWordBits] &= ~(std::uint64_t{1} << index % kWordBits);
    spare_.emplace_back().swap(current_);
    current_.swap(ring_[index]);
  }
  for (; !far_.empty() && far_.top().time() >> kSliceBits == slice; far_.pop()) {
    current_.push_back(far_.top());
  }
  std::sort(current_.begin(), current_.end());
  return true;
}

const Event* EventQueue::earliest_in_slice() const {
  const Event* sorted = position_ < current_.size() ? &current_[position_] : nullptr;
  if (late_.empty() || (sorted != nullptr && *sorted < late_.top())) return sorted;
  return &late_.top();
}

}  // namespace weft
