#include <utility>

#include <weft/network/mark_counter.hpp>

namespace weft {

void MarkCounter::note(const PacketHeaders& packet, Picoseconds now) {
  Marks& marks = marks_[QueuePairEnd{packet.destination, packet.queue_pair}.key()];
  for (; !marks.latest_ps.empty() && marks.latest_ps.front() < now - window_ps_; ++marks.older)
    marks.latest_ps.pop();
  marks.latest_ps.push(now);
}

/// A read may finish at the instant when its last packet arrives, so a mark at that instant counts.
/// Any other flow finishes on another host than its marks. A packet that arrives there at the same
/// instant may not have been processed yet, so it does not count.
std::int64_t MarkCounter::take(const Flow& flow) {
  const auto entry = marks_.find(flow.data_receiver().key());
  if (entry == marks_.end()) return 0;
  Marks& marks = entry->second;
  const Picoseconds end_ps = flow.finish_ps + (flow.message.operation == Operation::kRead ? 1 : 0);
  std::int64_t taken = std::exchange(marks.older, 0);
  for (; !marks.latest_ps.empty() && marks.latest_ps.front() < end_ps; ++taken)
    marks.latest_ps.pop();
  if (marks.latest_ps.empty()) marks_.erase(entry);
  return taken;
}

std::int64_t MarkCounter::left_for(const Flow& flow) const {
  const auto entry = marks_.find(flow.data_receiver().key());
  if (entry == marks_.end()) return 0;
  return entry->second.older + static_cast<std::int64_t>(entry->second.latest_ps.size());
}

}  // namespace weft
